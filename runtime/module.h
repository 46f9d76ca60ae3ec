#ifndef LFI_MODULE_H
#define LFI_MODULE_H

#include <stdatomic.h>

#include "layout.h"
#include "lfi.h"
#include "library/library.h"
#include "master.h"
#include "memory/image.h"

// Only the atomics and the library's imports change once a module is made.
struct lfi_module {
    atomic_size_t references;
    lfi_engine *engine;
    uint8_t *file; // a private copy, kept for its program headers, symbols and unwind tables
    size_t file_size;
    size_t file_capacity;
    struct lfi_layout program;
    struct slot_layout layout;
    int image;                // a sealed memfd, with the data and perhaps the constants
    struct master *constants; // the text, the target map and the program's constants
    struct master *_Atomic text_for_races; // NULL until it is needed
    bool favours_first_slot;               // which gets private copies: see master.h
    uint32_t touched_state; // processor state that the text can touch, from the verifier
    struct memory_image memory;
    struct library library;
};

static inline bool is_library(const lfi_module *module) {
    return module->library.table;
}

// The host's memory that it takes, with the second text that it may come to need.
static inline uint64_t module_size(const lfi_module *module) {
    return module->file_capacity + module->layout.image_size +
           (module->layout.map_distance ? module->layout.text_size : 0);
}

// For a guest, which pays by module_size and so gets no private copies. Fails with LFI_ERROR_FULL
// if its size would exceed `room`.
lfi_error *module_from_descriptor(lfi_engine *engine, int descriptor, uint64_t room,
                                  lfi_module **result);

// The text as memory/races.h wants it, or NULL. It will run with `map`, a slot's copy of the first
// text's target map. The module owns it.
struct master *module_text_for_races(lfi_module *module, const uint8_t *map);

// Its pointers are real addresses, so its memory means nothing in another slot.
static inline bool module_is_stores_only(const lfi_module *module) {
    return module->program.mode == LFI_MODE_STORES_ONLY;
}

#endif
