// An engine reserves slots and hands them out. It gives address space back only when it is freed,
// or the host's own allocations could land inside a slot.
#ifndef LFI_ENGINE_H
#define LFI_ENGINE_H

#include <stdbool.h>

#include "lfi.h"

void engine_retain(lfi_engine *engine);
bool engine_allows_stores_only(const lfi_engine *engine);
bool engine_defers_sharing(const lfi_engine *engine);

// The slot is wholly inaccessible, and holds nothing of an earlier sandbox.
lfi_error *engine_take_slot(lfi_engine *engine, uint8_t **base);
void engine_return_slot(lfi_engine *engine, uint8_t *base);

// Inaccessible zeros that can take the place of part of a slot, or MAP_FAILED.
void *engine_reserve_piece(size_t size);

#endif
