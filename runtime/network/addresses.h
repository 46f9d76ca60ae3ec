// The network addresses that a sandbox may use.
#ifndef LFI_ADDRESSES_H
#define LFI_ADDRESSES_H

#include "network/endpoint.h"

struct allowed_address {
    struct endpoint endpoint;
    lfi_network_access access;
};

// In the order that they were granted. None is ever taken back.
struct allowed_addresses {
    struct allowed_address *list;
    size_t count;
};

lfi_error *allowed_addresses_add(struct allowed_addresses *addresses, lfi_network_access access,
                                 const char *text);
bool allowed_addresses_have(const struct allowed_addresses *addresses, lfi_network_access access,
                            const struct endpoint *endpoint);

// Replaces what `copy` held. Fails only for want of memory.
bool allowed_addresses_copy(struct allowed_addresses *copy, const struct allowed_addresses *source);
void allowed_addresses_destroy(struct allowed_addresses *addresses);

#endif
