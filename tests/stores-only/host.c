// Calls the stores-only library that library.sh builds.
#include "../runtime/check.h"

#include <lfi.h>

static lfi_module *module;
static lfi_sandbox *sandbox;

static bool fails_with(lfi_error *error, lfi_error_kind kind) {
    bool is_kind = error && lfi_error_get_kind(error) == kind;
    lfi_error_free(error);
    return is_kind;
}

static lfi_error *call(const char *name, const char *signature, const lfi_value *arguments,
                       size_t count, lfi_value *result) {
    lfi_function function;
    CHECK(!lfi_module_function(module, name, signature, &function));
    return lfi_sandbox_call(sandbox, function, arguments, count, result);
}

static lfi_error *twice(lfi_sandbox *caller, const lfi_value *arguments, lfi_value *result,
                        void *data) {
    (void)caller, (void)data;
    *result = lfi_from_int(2 * lfi_to_int64(arguments[0]));
    return NULL;
}

static void use_pointers(void) {
    lfi_value result;
    lfi_ptr counter, callback;
    char *name;
    CHECK(!lfi_module_address(module, "counter", &counter));
    CHECK(!call("peek", "l(p)", LFI_ARGUMENTS(lfi_from_ptr(lfi_sandbox_pointer(sandbox, counter))),
                &result));
    CHECK(lfi_to_int64(result) == 5);
    CHECK(!lfi_sandbox_write(sandbox, counter, &(long){6}, sizeof(long)));
    CHECK(!call("name", "p(i)", LFI_ARGUMENTS(lfi_from_int(1)), &result));
    CHECK(!lfi_sandbox_read_string(sandbox, lfi_to_ptr(result), 9, &name));
    CHECK(strcmp(name, "one") == 0 && !lfi_sandbox_deallocate(sandbox, lfi_to_ptr(result)));
    free(name);
    CHECK(!lfi_sandbox_new_callback(sandbox, "l(l)", twice, NULL, &callback));
    CHECK(!call("apply", "l(pl)", LFI_ARGUMENTS(lfi_from_ptr(callback), lfi_from_int(3)), &result));
    CHECK(lfi_to_int64(result) == 12);
    CHECK(!call("call_and_return", "p(p)", LFI_ARGUMENTS(lfi_from_ptr(callback)), &result));
    CHECK(result.bits == callback.bits);
    CHECK(lfi_sandbox_pointer(sandbox, callback).bits == callback.bits);
    CHECK(!lfi_sandbox_free_callback(sandbox, lfi_to_ptr(result)));
}

static void reach_for_the_host(void) {
    static long hosts = 42;
    lfi_value result, place = lfi_from_ptr((lfi_ptr){(uintptr_t)&hosts});
    CHECK(!call("peek", "l(p)", &place, 1, &result) && lfi_to_int64(result) == 42);
    // The store lands in the slot, where there may be a page.
    lfi_error_free(call("poke", "v(pl)", LFI_ARGUMENTS(place, lfi_from_int(7)), NULL));
    CHECK(*(volatile long *)&hosts == 42 && !lfi_sandbox_reset(sandbox));
    if ((uintptr_t)&hosts >> 32) // or else it is also an offset
        CHECK(fails_with(lfi_sandbox_write(sandbox, lfi_to_ptr(place), "", 1), LFI_ERROR_POINTER));

    void *page = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    lfi_error *error = call("peek", "l(p)", LFI_ARGUMENTS({(uintptr_t)page}), &result);
    CHECK(error && strstr(lfi_error_message(error), "outside the sandbox"));
    CHECK(fails_with(error, LFI_ERROR_TRAP) && !lfi_sandbox_reset(sandbox));
}

int main(void) {
    lfi_engine *engine;
    lfi_snapshot *snapshot;
    CHECK(!lfi_engine_new(&engine));
    CHECK(fails_with(lfi_module_from_file(engine, "library.lfi", &module), LFI_ERROR_REJECTED));
    lfi_engine_allow_stores_only(engine);
    CHECK(!lfi_module_from_file(engine, "library.lfi", &module));
    CHECK(!lfi_module_link(module, &(lfi_import){"twice", "l(l)", twice, NULL}, 1));
    CHECK(!lfi_sandbox_new(module, &sandbox));
    use_pointers();
    CHECK(fails_with(lfi_snapshot_new(sandbox, &snapshot), LFI_ERROR_USAGE));
    reach_for_the_host();
    use_pointers();
    lfi_sandbox_free(sandbox);
    lfi_module_free(module);
    lfi_engine_free(engine);
    puts("passed");
}
