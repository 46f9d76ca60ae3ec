#ifndef LFI_RANDOM_H
#define LFI_RANDOM_H

#include "lfi.h"

// Fills all of the host's buffer from the kernel.
lfi_error *random_fill(void *bytes, size_t size);

#endif
