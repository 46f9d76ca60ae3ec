// A sandbox's callbacks, and the calls of host functions that library_entry cannot make by itself.
#include <stdlib.h>
#include <string.h>

#include "claim.h"
#include "error.h"
#include "guest_memory.h"
#include "library/signature.h"

static_assert(sizeof(struct host_function) == 1 << HOST_FUNCTION_SIZE_SHIFT, "size");
static_assert(offsetof(struct host_function, function) == 0, "offset");
static_assert(offsetof(struct host_function, data) == HOST_FUNCTION_DATA, "offset");
static_assert(offsetof(struct host_function, signature) == HOST_FUNCTION_SIGNATURE, "offset");

// Called by library_entry, with the guest's floating-point arguments still in their registers.
lfi_error *gather_and_call(lfi_sandbox *sandbox, const lfi_value *integers, lfi_value *result,
                           const struct host_function *callee, double f0, double f1, double f2,
                           double f3, double f4, double f5, double f6, double f7) {
    struct argument_places places;
    const double floats[FLOAT_ARGUMENTS] = {f0, f1, f2, f3, f4, f5, f6, f7};
    memcpy(places.integers, integers, sizeof places.integers);
    memcpy(places.floats, floats, sizeof places.floats);
    argument_places_rewind(&places);
    lfi_value arguments[LFI_MAX_ARGUMENTS], *sources[LFI_MAX_ARGUMENTS];
    size_t count = signature_count(callee->signature);
    for (size_t i = 0; i < count; i++)
        sources[i] = argument_places_next(&places, callee->signature, i);
    lfi_ptr stack = {(uint32_t)sandbox->task.cpu.registers[ARCH_STACK_POINTER] +
                     (uint64_t)ARCH_RETURN_ADDRESS_SIZE};
    if (places.stack_count && guest_read(&sandbox->task, places.stack, stack,
                                         places.stack_count * sizeof(lfi_value)) != 0) {
        sandbox_end(sandbox, ENDED_BY_BAD_STACK, SIGSEGV);
        return NULL;
    }
    for (size_t i = 0; i < count; i++)
        arguments[i] = *sources[i];
    return callee->function(sandbox, arguments, result, callee->data);
}

// Callbacks ---------------------------------------------------------------------------------------

static lfi_error *stale_callback(lfi_sandbox *sandbox, const lfi_value *arguments,
                                 lfi_value *result, void *data) {
    (void)arguments, (void)result, (void)data;
    sandbox_end(sandbox, ENDED_BY_STALE_CALLBACK, SIGSEGV);
    return NULL;
}

bool host_functions_copy(struct host_functions *copy, struct host_functions source,
                         size_t capacity) {
    struct host_function *list = malloc(capacity * sizeof *list);
    if (!list)
        return false;
    if (source.count > 0)
        memcpy(list, source.list, source.count * sizeof *list);
    *copy = (struct host_functions){list, source.count};
    return true;
}

// Stores entry `index`, which is at most one past the last. A shared list is copied first.
static lfi_error *store(lfi_sandbox *sandbox, size_t index, struct host_function function) {
    struct host_functions old = sandbox->functions;
    if (!sandbox->owns_functions || index == old.count) {
        if (!host_functions_copy(&sandbox->functions, old, old.count + 1))
            return error_out_of_memory();
        if (sandbox->owns_functions)
            free(old.list);
        sandbox->owns_functions = true;
    }
    sandbox->functions.list[index] = function;
    sandbox->functions.count += index == old.count;
    return NULL;
}

lfi_error *lfi_sandbox_new_callback(lfi_sandbox *sandbox, const char *signature,
                                    lfi_host_function *function, void *data, lfi_ptr *result) {
    CLAIM(sandbox);
    const struct library *library = &sandbox->module->library;
    if (!is_library(sandbox->module) || !function)
        return error_new(LFI_ERROR_USAGE, function ? NOT_A_LIBRARY : "a callback needs a function");
    struct host_function callback = {.function = function, .data = data};
    lfi_error *error = signature_parse(signature, &callback.signature);
    if (error)
        return error;
    size_t index = library->import_count;
    while (index < sandbox->functions.count &&
           sandbox->functions.list[index].function != stale_callback)
        index++;
    if (index - library->import_count == library->callback_count)
        return error_new(LFI_ERROR_FULL, "all %u of the library's callbacks are in use",
                         library->callback_count);
    error = store(sandbox, index, callback);
    // In stores-only mode a bare offset would not survive a call: the guard adds the base in place.
    uint32_t address = library_callback_address(library, index - library->import_count);
    if (!error)
        *result = (lfi_ptr){pointer_to_offset(&sandbox->memory, address)};
    return error;
}

lfi_error *lfi_sandbox_free_callback(lfi_sandbox *sandbox, lfi_ptr callback) {
    CLAIM(sandbox);
    const struct library *library = &sandbox->module->library;
    uint64_t address = offset_of_pointer(&sandbox->memory, callback.bits);
    // A hostile table may give two callbacks one address. The host may go on to free the data of
    // the one that it means, so all go.
    lfi_error *error = NULL;
    bool is_found = false;
    for (size_t index = library->import_count; !error && index < sandbox->functions.count;
         index++) {
        if (sandbox->functions.list[index].function != stale_callback &&
            library_callback_address(library, index - library->import_count) == address) {
            error = store(sandbox, index, (struct host_function){.function = stale_callback});
            is_found = true;
        }
    }
    return is_found || !callback.bits
               ? error
               : error_new(LFI_ERROR_USAGE, "that is not a callback in use in this sandbox");
}
