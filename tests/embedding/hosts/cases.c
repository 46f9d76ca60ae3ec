#include "cases.h"

lfi_engine *engine;
lfi_module *module;

void check_error_at(lfi_error *error, lfi_error_kind kind, lfi_trap trap, const char *text,
                    int line) {
    check_at(error, line, "no error");
    const char *message = lfi_error_message(error);
    if (lfi_error_get_kind(error) != kind || lfi_error_trap(error) != trap || !*message ||
        !strstr(message, text)) {
        fprintf(stderr, "line %d: expected kind %d, trap %d, \"%s\"; got %d, %d, \"%s\"\n", line,
                kind, trap, text, lfi_error_get_kind(error), lfi_error_trap(error), message);
        exit(1);
    }
    lfi_error_free(error);
}

void use_module(const char *path) {
    if (!engine)
        OK(lfi_engine_new(&engine));
    lfi_module_free(module);
    module = load(engine, path);
}

void free_module_and_engine(void) {
    lfi_module_free(module);
    lfi_engine_free(engine);
    module = NULL;
    engine = NULL;
}

void end_case(void) {
    free_module_and_engine();
}

bool avoids_short_calls(void) {
    return setting("AVOID_SHORT_CALLS", 0);
}

lfi_sandbox *broken_in(lfi_sandbox *sandbox) {
    for (long i = setting("USES", 0); i > 0; i--)
        load_word(sandbox, TEXT);
    return sandbox;
}

lfi_sandbox *fresh(void) {
    if (!module)
        use_module("servant.lfi");
    lfi_sandbox *sandbox;
    OK(lfi_sandbox_new(module, &sandbox));
    return broken_in(sandbox);
}

lfi_sandbox *just_called(void) {
    lfi_sandbox *sandbox = fresh();
    CALL(sandbox, add, 0, 0);
    return sandbox;
}

lfi_snapshot *snapshot_of(lfi_sandbox *sandbox) {
    lfi_snapshot *snapshot;
    OK(lfi_snapshot_new(sandbox, &snapshot));
    return snapshot;
}

lfi_sandbox *instance_of(lfi_snapshot *snapshot) {
    lfi_sandbox *sandbox;
    OK(lfi_sandbox_from_snapshot(snapshot, &sandbox));
    return broken_in(sandbox);
}

lfi_function function_named(const char *name, const char *signature) {
    lfi_function function;
    OK(lfi_module_function(module, name, signature, &function));
    return function;
}

long address_of(const char *name) {
    lfi_ptr address;
    OK(lfi_module_address(module, name, &address));
    return (long)address.bits;
}

void free_sandbox_at(lfi_sandbox **sandbox) {
    lfi_sandbox_free(*sandbox);
}

void free_snapshot_at(lfi_snapshot **snapshot) {
    lfi_snapshot_free(*snapshot);
}

lfi_error *try_call(lfi_sandbox *sandbox, const char *name, const long *words, size_t count,
                    long *result) {
    char signature[16] = "l(llllllll";
    memcpy(signature + 2 + count, ")", 2);
    lfi_value arguments[8], value;
    for (size_t i = 0; i < count; i++)
        arguments[i] = lfi_from_int(words[i]);
    lfi_error *error = (avoids_short_calls() ? lfi_sandbox_call_any : lfi_sandbox_call)(
        sandbox, function_named(name, signature), arguments, count, &value);
    if (!error && result)
        *result = lfi_to_int64(value);
    return error;
}

long call_at(lfi_sandbox *sandbox, const char *name, const long *words, size_t count, int line) {
    long result;
    check_ok_at(try_call(sandbox, name, words, count, &result), line);
    return result;
}

void map_at(lfi_sandbox *sandbox, long address, long size, int protection) {
    EQUAL(SYSTEM(sandbox, mmap, address, size, protection, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
                 -1),
          address);
}

long load_word(lfi_sandbox *sandbox, long address) {
    long value;
    OK(lfi_sandbox_read(sandbox, &value, AT(address), sizeof value));
    return value;
}

void store_word(lfi_sandbox *sandbox, long address, long value) {
    OK(lfi_sandbox_write(sandbox, AT(address), &value, sizeof value));
}

long guest_string(lfi_sandbox *sandbox, const char *text) {
    lfi_ptr copy;
    OK(lfi_sandbox_allocate(sandbox, text, strlen(text) + 1, &copy));
    return (long)copy.bits;
}

char *slot_base(lfi_sandbox *sandbox) {
    void *text;
    OK(lfi_sandbox_borrow(sandbox, AT(TEXT), 1, LFI_READ_ONLY, &text));
    return (char *)text - TEXT;
}

long callback(lfi_sandbox *sandbox, lfi_host_function *function, void *data) {
    lfi_ptr pointer;
    OK(lfi_sandbox_new_callback(sandbox, "l(l)", function, data, &pointer));
    return (long)pointer.bits;
}

lfi_error *doubles(UNUSED lfi_sandbox *sandbox, const lfi_value *arguments, lfi_value *result,
                   UNUSED void *data) {
    *result = lfi_from_int(2 * lfi_to_int64(arguments[0]));
    return NULL;
}

lfi_error *posts(UNUSED lfi_sandbox *sandbox, UNUSED const lfi_value *arguments,
                 UNUSED lfi_value *result, void *data) {
    SUCCEEDS(sem_post(data));
    return NULL;
}
