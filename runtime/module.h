#ifndef LFI_MODULE_H
#define LFI_MODULE_H

#include <stdatomic.h>

#include "layout.h"
#include "lfi.h"
#include "library/library.h"
#include "memory/image.h"

// Only `references` and the library's imports change once a module is made.
struct lfi_module {
    atomic_size_t references;
    lfi_engine *engine;
    uint8_t *file; // a private copy, kept for its program headers, symbols and unwind tables
    size_t file_size;
    size_t file_capacity;
    struct lfi_layout program;
    struct slot_layout layout;
    int image;              // the sealed memfd that sandboxes map
    uint32_t touched_state; // processor state that the text can touch, from the verifier
    struct memory_image memory;
    struct library library;
};

static inline bool is_library(const lfi_module *module) {
    return module->library.table;
}

#endif
