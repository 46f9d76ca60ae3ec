// Counting what the runtime keeps for a guest against its memory limit. These keep the lock.
#ifndef LFI_CHARGES_H
#define LFI_CHARGES_H

#include <stdbool.h>

#include "lfi.h"

// Returns whether the limit has room for `bytes` more.
bool can_charge(lfi_sandbox *sandbox, size_t bytes);
// As realloc, and charges `bytes` if it succeeds. It fails if the limit has no room for them.
void *charged_realloc(lfi_sandbox *sandbox, void *block, size_t size, size_t bytes);
void refund(lfi_sandbox *sandbox, size_t bytes);

#endif
