// Usage: wasmtime --compile MODULE.wasm COMPILED
//        wasmtime COMPILED [ARGUMENT]...
//
// Wasmtime's library, with the benchmark's settings and its WASI calls.
#define _GNU_SOURCE
#include "wasi.h"

#include <dlfcn.h>
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#include <wasmtime.h>

enum { MOST_PARAMETERS = 9 };

// On both architectures, a function of fewer or narrower integers can be called as this.
typedef uint32_t wasi_call(wasi_host *, int64_t, int64_t, int64_t, int64_t, int64_t, int64_t,
                           int64_t, int64_t, int64_t);

static wasi_host host;

static void check(wasmtime_error_t *error, wasm_trap_t *const *trap) {
    wasm_name_t message;
    if (error) {
        wasmtime_error_message(error, &message);
    } else if (trap && *trap) {
        wasm_trap_message(*trap, &message);
    } else {
        return;
    }
    errx(EXIT_FAILURE, "%.*s", (int)message.size, message.data);
}

// The defaults are to optimise for speed and for this processor, and to reserve enough address
// space that no access needs a bounds check.
static wasm_engine_t *new_engine(void) {
    wasm_config_t *config = wasm_config_new();
    wasmtime_config_wasm_exceptions_set(config, true);
    wasmtime_config_memory_may_move_set(config, false);
    wasmtime_config_native_unwind_info_set(config, false);
    wasmtime_config_max_wasm_stack_set(config, 2 << 20);
    return wasm_engine_new_with_config(config);
}

static void compile(wasm_engine_t *engine, const char *input, const char *output) {
    int fd = open(input, O_RDONLY);
    off_t size = fd < 0 ? 0 : lseek(fd, 0, SEEK_END);
    uint8_t *wasm = fd < 0 ? MAP_FAILED : mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, 0);
    if (wasm == MAP_FAILED) {
        err(EXIT_FAILURE, "%s", input);
    }
    wasmtime_module_t *module;
    wasm_byte_vec_t code;
    check(wasmtime_module_new(engine, wasm, size, &module), NULL);
    check(wasmtime_module_serialize(module, &code), NULL);
    FILE *file = fopen(output, "wb");
    if (!file || fwrite(code.data, code.size, 1, file) != 1 || fclose(file)) {
        err(EXIT_FAILURE, "%s", output);
    }
}

static wasm_trap_t *call_host(void *function, wasmtime_caller_t *, wasmtime_val_raw_t *values,
                              size_t count) {
    int64_t a[MOST_PARAMETERS] = {0};
    for (size_t i = 0; i < count; i++) {
        a[i] = values[i].i64;
    }
    wasi_call *call = function;
    values[0].i32 = (int32_t)call(&host, a[0], a[1], a[2], a[3], a[4], a[5], a[6], a[7], a[8]);
    return NULL;
}

// Finds each import in wasi.c by its name.
static wasmtime_linker_t *link_imports(wasm_engine_t *engine, const wasmtime_module_t *module) {
    wasmtime_linker_t *linker = wasmtime_linker_new(engine);
    wasm_importtype_vec_t imports;
    wasmtime_module_imports(module, &imports);
    for (size_t i = 0; i < imports.size; i++) {
        const wasm_name_t *from = wasm_importtype_module(imports.data[i]);
        const wasm_name_t *name = wasm_importtype_name(imports.data[i]);
        const wasm_externtype_t *type = wasm_importtype_type(imports.data[i]);
        char symbol[100];
        snprintf(symbol, sizeof symbol, WASI_PREFIX "%.*s", (int)name->size, name->data);
        void *function = dlsym(RTLD_DEFAULT, symbol);
        if (!function) {
            errx(EXIT_FAILURE, "bench/wasm/host/wasi.c lacks %s", symbol);
        }
        check(wasmtime_linker_define_func_unchecked(
                  linker, from->data, from->size, name->data, name->size,
                  wasm_externtype_as_functype_const(type), call_host, function, NULL),
              NULL);
    }
    return linker;
}

static wasmtime_extern_union_t export_of(wasmtime_context_t *store, wasmtime_instance_t *instance,
                                         const char *name) {
    wasmtime_extern_t item;
    if (!wasmtime_instance_export_get(store, instance, name, strlen(name), &item)) {
        errx(EXIT_FAILURE, "the module does not export %s", name);
    }
    return item.of;
}

static void run(wasm_engine_t *engine, char **arguments) {
    wasmtime_module_t *module;
    check(wasmtime_module_deserialize_file(engine, arguments[0], &module), NULL);
    wasmtime_context_t *store = wasmtime_store_context(wasmtime_store_new(engine, NULL, NULL));
    wasmtime_instance_t instance;
    wasm_trap_t *trap = NULL;
    wasmtime_linker_t *linker = link_imports(engine, module);
    check(wasmtime_linker_instantiate(linker, store, module, &instance, &trap), &trap);

    wasmtime_memory_t memory = export_of(store, &instance, "memory").memory;
    wasmtime_func_t start = export_of(store, &instance, "_start").func;
    wasi_start(&host, wasmtime_memory_data(store, &memory), arguments);
    check(wasmtime_func_call(store, &start, NULL, 0, NULL, 0, &trap), &trap);
}

int main(int count, char **arguments) {
    if (count == 4 && strcmp(arguments[1], "--compile") == 0) {
        compile(new_engine(), arguments[2], arguments[3]);
    } else if (count > 1) {
        run(new_engine(), arguments + 1);
    } else {
        errx(EXIT_FAILURE,
             "usage: wasmtime --compile MODULE.wasm COMPILED | COMPILED [ARGUMENT]...");
    }
}
