// Making a slot's memory as its origin: for the first time, and again.
#ifndef LFI_RESET_H
#define LFI_RESET_H

#include "memory/address_space.h"

// Takes a slot, and maps into it the module's constant parts and `origin`. It needs no lock, and
// bills nothing. Destroy the space even after a failure.
lfi_error *address_space_init(struct address_space *space, lfi_sandbox *sandbox, lfi_module *module,
                              const struct memory_image *origin);
void address_space_destroy(struct address_space *space);

// A slot with grafts has lost some of its origin's mappings, and so cannot be reset. A failure
// loses the slot. It bills nothing.
bool address_space_reset(struct address_space *space);

#endif
