#ifndef LFI_FILTER_H
#define LFI_FILTER_H

#include "network/addresses.h"

// Has the kernel drop every datagram for this UDP socket that is not from an address granted with
// LFI_CONNECT. Returns 0 or a negated errno.
int filter_attach(int host, const struct allowed_addresses *addresses);

#endif
