// Calls into a library.
#include "library/call.h"

#include "entry.h"
#include "error.h"
#include "guest_memory.h"
#include "library/signature.h"
#include "trap.h"

#define LIKELY(condition) __builtin_expect(!!(condition), 1)

enum { SEED_WORDS = 2 };

static bool has_count(lfi_function function, size_t count) {
    return count == signature_count(function.signature) && count <= LFI_MAX_ARGUMENTS;
}

// The guest is selected.
static struct departure place_and_call(lfi_sandbox *sandbox, lfi_function function,
                                       const lfi_value *arguments, size_t count) {
    struct argument_places places;
    argument_places_rewind(&places);
    memset(places.floats, 0, sizeof places.floats);
    for (size_t i = 0; i < count; i++)
        *argument_places_next(&places, function.signature, i) = arguments[i];
    size_t size = places.stack_count * sizeof(lfi_value);
    uint32_t stack = sandbox->call_stack - align_up(size, STACK_ALIGNMENT);
    if (size && guest_write(&sandbox->task, (lfi_ptr){stack}, places.stack, size) != 0) {
        sandbox_end(sandbox, ENDED_BY_BAD_STACK, SIGSEGV);
        return (struct departure){0};
    }
    struct departure departure =
        arch_call(&sandbox->task.cpu, function.address.bits, places.integers, places.integer_count,
                  places.floats, stack);
    if (function.signature & SIGNATURE_FLOAT_RESULT)
        departure.result = sandbox->task.cpu.float_result;
    return departure;
}

static inline struct departure call_selected(lfi_sandbox *sandbox, lfi_function function,
                                             const lfi_value *arguments, size_t count) {
    if (LIKELY(function.signature <= ARCH_INTEGER_ARGUMENTS))
        return arch_call(&sandbox->task.cpu, function.address.bits, arguments, count, NULL,
                         sandbox->call_stack);
    return place_and_call(sandbox, function, arguments, count);
}

static lfi_error *enter_and_call(struct claim *claim, lfi_function function,
                                 const lfi_value *arguments, size_t count, lfi_value *result) {
    struct entry entry;
    lfi_error *error = entry_begin(&entry, claim);
    if (error)
        return error;
    struct departure departure = call_selected(claim->sandbox, function, arguments, count);
    error = entry_leave(&entry, departure);
    if (!error && result)
        result->bits = departure.result;
    return error;
}

static lfi_error *reseed(struct claim *claim) {
    uint64_t seed[SEED_WORDS];
    lfi_error *error = thread_take_random(seed, SEED_WORDS);
    if (error)
        return error;
    lfi_sandbox *sandbox = claim->sandbox;
    sandbox->needs_reseeding = false; // it may call a host function that calls back
    error = enter_and_call(claim, (lfi_function){{sandbox->module->library.reseed}, SEED_WORDS},
                           (const lfi_value[]){{seed[0]}, {seed[1]}}, SEED_WORDS, NULL);
    sandbox->needs_reseeding = error;
    return error;
}

lfi_error *call_claimed(struct claim *claim, lfi_function function, const lfi_value *arguments,
                        size_t count, lfi_value *result) {
    lfi_sandbox *sandbox = claim->sandbox;
    if (!is_library(sandbox->module))
        return error_new(LFI_ERROR_USAGE, NOT_A_LIBRARY);
    lfi_error *error = sandbox->is_started ? NULL : entry_start(claim, NULL, NULL);
    if (!error && sandbox->needs_reseeding)
        error = reseed(claim);
    if (error)
        return error;
    sandbox->ending.needs_set_up = sandbox->timeout_nanoseconds;
    return enter_and_call(claim, function, arguments, count, result);
}

__attribute__((noinline)) static lfi_error *call_slowly(lfi_sandbox *sandbox, lfi_function function,
                                                        const lfi_value *arguments, size_t count,
                                                        lfi_value *result) {
    if (!has_count(function, count))
        return error_new(LFI_ERROR_USAGE, "the function takes %zu arguments, not %zu",
                         signature_count(function.signature), count);
    CLAIM(sandbox);
    return call_claimed(&claim, function, arguments, count, result);
}

// The quick way -----------------------------------------------------------------------------------
//
// What call_slowly would do, for the outermost call on a thread that has the bias. On x86-64,
// lfi_sandbox_call_short does the same again in assembly.

static bool begin_quick_call(lfi_sandbox *sandbox) {
    struct thread *thread = prepared_thread;
    if (!LIKELY(thread) || !LIKELY(!running))
        return false;
    if (!LIKELY(claim_take_by_bias(thread, sandbox)) || !LIKELY(!sandbox->ending.needs_set_up) ||
        !LIKELY(!sandbox_is_ending(sandbox))) {
        claim_drop_by_bias(thread); // call_slowly settles
        return false;
    }
    sandbox->ending.needs_review = false;
    arch_select(&sandbox->task.cpu, thread);
    running = &sandbox->task;
    return true;
}

__attribute__((visibility("hidden"), always_inline)) lfi_outcome
end_quick_call(struct departure departure) {
    lfi_sandbox *sandbox = CONTAINER(running, lfi_sandbox, task);
    arch_deselect(&sandbox->task.cpu);
    lfi_error *error = LIKELY(departure.has_returned) ? NULL : trap_describe(&sandbox->task);
    running = NULL;
    claim_drop(&(struct claim){.sandbox = sandbox, .kind = CLAIM_BIASED});
    return (lfi_outcome){{departure.result}, error};
}

lfi_error *lfi_sandbox_call_any(lfi_sandbox *sandbox, lfi_function function,
                                const lfi_value *arguments, size_t count, lfi_value *result) {
    if (!LIKELY(has_count(function, count) && begin_quick_call(sandbox)))
        return call_slowly(sandbox, function, arguments, count, result);
    lfi_outcome outcome = end_quick_call(call_selected(sandbox, function, arguments, count));
    if (!outcome.error && result)
        *result = outcome.result;
    return outcome.error;
}

lfi_outcome call_short_in_general(lfi_value a, lfi_value b, lfi_value c, lfi_value d,
                                  lfi_sandbox *sandbox, lfi_ptr function) {
    lfi_outcome outcome = {0};
    outcome.error = lfi_sandbox_call_any(sandbox, (lfi_function){function, 4},
                                         (const lfi_value[]){a, b, c, d}, 4, &outcome.result);
    return outcome;
}
