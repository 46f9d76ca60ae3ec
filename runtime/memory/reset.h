// Making a slot's memory as its origin: for the first time, and again.
#ifndef LFI_RESET_H
#define LFI_RESET_H

#include "memory/address_space.h"

// Maps the module's constant parts, and `origin`, into an empty slot. It sets no limits.
lfi_error *address_space_init(struct address_space *space, uint8_t *base, const lfi_module *module,
                              const struct memory_image *origin);
void address_space_destroy(struct address_space *space);

// A failure loses the slot.
bool address_space_reset(struct address_space *space);

#endif
