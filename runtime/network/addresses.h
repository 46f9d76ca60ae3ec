// The network addresses that a sandbox may use.
#ifndef LFI_ADDRESSES_H
#define LFI_ADDRESSES_H

#include <stdbool.h>
#include <stddef.h>

struct allowed_addresses {
    struct allowed_address *list;
    size_t count;
};

// Replaces what `copy` held. Fails only for want of memory.
bool allowed_addresses_copy(struct allowed_addresses *copy, const struct allowed_addresses *source);
void allowed_addresses_destroy(struct allowed_addresses *addresses);

#endif
