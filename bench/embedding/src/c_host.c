// The loop of calls as a C host writes it. c_host.rs declares these functions.
#include <stdio.h>
#include <stdlib.h>

#include <lfi.h>

static lfi_sandbox *sandbox;
static lfi_function add;

static void check(lfi_error *error) {
    if (error) {
        fprintf(stderr, "%s\n", lfi_error_message(error));
        exit(1);
    }
}

static lfi_error *refuse(lfi_sandbox *caller, const lfi_value *arguments, lfi_value *result,
                         void *data) {
    (void)caller, (void)arguments, (void)result, (void)data;
    return lfi_error_new("this guest was not to call the host");
}

void c_host_load(const char *path) {
    lfi_engine *engine;
    lfi_module *module;
    check(lfi_engine_new(&engine));
    check(lfi_module_from_file(engine, path, &module));
    check(lfi_module_link(module, &(lfi_import){"host_add", "i(ii)", refuse, NULL}, 1));
    check(lfi_module_function(module, "add", "i(ii)", &add));
    lfi_sandbox_free(sandbox);
    check(lfi_sandbox_new(module, &sandbox));
    lfi_module_free(module);
    lfi_engine_free(engine);
}

// Returns how many results were wrong.
uint32_t c_host_call(uint32_t count) {
    uint32_t wrong = 0;
    for (uint32_t i = 0; i < count; i++) {
        lfi_value sum;
        check(
            lfi_sandbox_call(sandbox, add, LFI_ARGUMENTS(lfi_from_int(i), lfi_from_int(1)), &sum));
        wrong += (uint32_t)lfi_to_int32(sum) != i + 1;
    }
    return wrong;
}
