#ifndef LFI_MODULE_H
#define LFI_MODULE_H

#include <stdatomic.h>

#include "layout.h"
#include "lfi.h"
#include "library/library.h"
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
    int image; // a sealed memfd with the data, and unless they are in `first_copy` the constants
    uint8_t *_Atomic first_copy; // the constants, ready to run, until a slot takes them; or NULL
    atomic_int constants;        // a sealed memfd that starts with them, or -1 until it is needed
    atomic_int text_for_races;   // the same for the second text
    atomic_bool has_raced;       // some slot has had that text
    uint32_t touched_state;      // processor state that the text can touch, from the verifier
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

// For a guest. Fails with LFI_ERROR_FULL if its size would exceed `room`.
lfi_error *module_from_descriptor(lfi_engine *engine, int descriptor, uint64_t room,
                                  lfi_module **result);

// Slots can share pages only through a file, whose pages take twice as long to fill, map and free.
// So the first slot to need the second text takes the very memory in which it was verified, and a
// file is made for the next. With lfi_engine_defer_sharing, that goes for the first text and the
// constants too. The module owns the files.

// Returns the constants, each part with its protection, to at most one caller, and NULL to the
// rest.
uint8_t *module_take_first_copy(lfi_module *module);
// Gives a sealed file that starts with the constants.
lfi_error *module_share_constants(lfi_module *module, int *result);
// Spares that a second verification. `base` is a slot that has the module's first text.
void module_share_constants_of(lfi_module *module, const uint8_t *base);

// These return an executable mapping of a text, or MAP_FAILED. The second is as memory/races.h
// wants it, and will run with `map`, the first's target map.
void *module_map_text(lfi_module *module);
void *module_map_text_for_races(lfi_module *module, const uint8_t *map);

// Its pointers are real addresses, so its memory means nothing in another slot.
static inline bool module_is_stores_only(const lfi_module *module) {
    return module->program.mode == LFI_MODE_STORES_ONLY;
}

#endif
