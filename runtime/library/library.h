// A library's table, as docs/abi.md gives it, and the host functions that its imports are linked
// to.
#ifndef LFI_LIBRARY_H
#define LFI_LIBRARY_H

#include <stdalign.h>
#include <stdbool.h>

#include "lfi.h"
#include "library_abi.h"

#define NOT_A_LIBRARY "this is a program, and not a library: link it with -flfi-library"

struct host_function {
    lfi_host_function *function;
    void *data;
    uint64_t signature;
    uint64_t unused; // makes the size a power of two
};

// The imports, and then the callbacks.
struct host_functions {
    struct host_function *list;
    size_t count;
};

// Makes room for `capacity`. Fails only for want of memory.
bool host_functions_copy(struct host_functions *copy, struct host_functions source,
                         size_t capacity);

// The guest chose every address here. Its counts and names have been checked.
struct library {
    const uint8_t *table; // in the module's file; NULL for a program
    uint32_t call_stub;
    uint32_t reseed;
    uint32_t malloc;
    uint32_t free;
    uint32_t export_count;
    uint32_t import_count;
    uint32_t callback_count;
    struct host_function *_Atomic imports; // NULL until linked
};

lfi_error *library_read(struct library *library, const lfi_module *module);
void library_destroy(struct library *library);

lfi_error *library_check_linked(const struct library *library);
uint32_t library_callback_address(const struct library *library, size_t index);

#endif
