#include "puppet.h"

#include <fenv.h>

enum { RESULT = 0x1234567 };

static lfi_sandbox *rival;
static long host_calls;
static void (*in_host_function)(lfi_sandbox *);

HOST_FUNCTION(host) {
    check_host_modes();
    host_calls++;
    if (in_host_function)
        in_host_function(sandbox);
    *result = lfi_from_int(RESULT);
    return NULL;
}

// Gives the puppet new random values to load.
static void choose_values(lfi_sandbox *sandbox) {
    static uint64_t state = 1;
    uint64_t words[512];
    EACH(word, words)
        *word = next_random(&state);
    OK(lfi_sandbox_write(sandbox, AT(address_of("wanted")), words, sizeof words));
}

static lfi_error *dirty_call(lfi_sandbox *sandbox, lfi_function function, long argument) {
    const lfi_value value = lfi_from_int(argument), zero = {0};
    lfi_error *error =
        avoids_short_calls()
            ? dirty_call_any(sandbox, function, &value, 1, NULL)
            : dirty_call_short(value, zero, zero, zero, sandbox, function.address).error;
    check_host_modes();
    CHECK(!has_lost_a_register);
    return error;
}

static lfi_error *call(lfi_sandbox *sandbox, const char *name, long argument, bool own) {
    lfi_function function = function_named(name, "l(l)");
    lfi_error *error = dirty_call(sandbox, function, argument);
    if (!(argument & CALLS_HOST) || !in_host_function)
        check_entry(sandbox, function, argument, own);
    return error;
}

static void let_rival_spoil(UNUSED lfi_sandbox *sandbox) {
    OK(TRY(rival, spoil, 0));
    check_host_modes();
}

static lfi_sandbox *set_up(void) {
    use_module("puppet.lfi");
    OK(lfi_module_link(module, &(lfi_import){"host", "l()", then_dirties_registers, (void *)host},
                       1));
    choose_values(rival = fresh());
    set_host_modes();
    return fresh();
}

static void tear_down(lfi_sandbox *sandbox) {
    lfi_sandbox_free(sandbox);
    lfi_sandbox_free(rival);
}

// What may come between two calls, or happen in a host function.

static void do_nothing(UNUSED lfi_sandbox *sandbox) {
}

static void use_an_unmapped_segment(UNUSED lfi_sandbox *sandbox) {
    set_host_segment((void *)0x12345000);
}

// A check that reads through it then finds memory, and so does the guest.
static void use_the_rivals_segment(UNUSED lfi_sandbox *sandbox) {
    set_host_segment(slot_base(rival));
}

static void use_a_nearby_segment(lfi_sandbox *sandbox) {
    set_host_segment(slot_base(sandbox) + 8);
}

// As a host does that saves and restores it.
static void keep_the_segment_from_the_rival(lfi_sandbox *sandbox) {
    let_rival_spoil(sandbox);
    set_host_segment(slot_base(sandbox));
}

static void *spoil_with_new_values(void *sandbox) {
    choose_values(sandbox);
    CALL(sandbox, spoil, 0);
    return NULL;
}

// This thread then makes the sandbox its own again, with no call.
static void lend_to_another_thread(lfi_sandbox *sandbox) {
    join_thread(start_thread(spoil_with_new_values, sandbox));
    broken_in(sandbox);
}

CASE(at_entry) {
    lfi_sandbox *sandbox = set_up();
    void (*const actions[])(lfi_sandbox *) = {do_nothing,
                                              keep_the_segment_from_the_rival,
                                              let_rival_spoil,
                                              use_an_unmapped_segment,
                                              use_the_rivals_segment,
                                              use_a_nearby_segment};
    for (int own = 0; own < 2; own++) {
        EACH(action, actions) {
            OK(call(sandbox, "nothing", 0x700, own));
            (*action)(sandbox);
            OK(call(sandbox, "nothing", 0x700, own));
        }
        spoil_with_new_values(sandbox);
    }
    lend_to_another_thread(sandbox);
    OK(call(sandbox, "nothing", 0x700, true));
    tear_down(sandbox);
}

static void *check_own_values(void *sandbox) {
    set_host_modes();
    OK(call(sandbox, "nothing", 0x700, true));
    return NULL;
}

// As a snapshot and another thread find it.
CASE(a_call_sets_the_thread_pointer) {
    lfi_sandbox *sandbox = set_up();
    CALL(sandbox, nothing);
    spoil_with_new_values(sandbox);
    SNAPSHOT snapshot = snapshot_of(sandbox);
    SANDBOX copy = instance_of(snapshot);
    check_own_values(copy);
    join_thread(start_thread(check_own_values, sandbox));
    tear_down(sandbox);
}

CASE(after_a_reset) {
    lfi_sandbox *sandbox = set_up();
    SNAPSHOT snapshot = snapshot_of(sandbox);
    for (int round = 0; round < 12; round++) {
        for (int i = 0; i < 2; i++)
            OK(call(sandbox, "nothing", 0x700, false));
        choose_values(sandbox);
        lfi_error_free(TRY(sandbox, spoil, round % 2 * THEN_TRAPS));
        if (round % 3 != 2) {
            OK(lfi_sandbox_reset(sandbox));
        } else {
            lfi_sandbox_free(sandbox);
            sandbox = instance_of(snapshot);
        }
    }
    tear_down(sandbox);
}

static void enter_again(lfi_sandbox *sandbox) {
    OK(call(sandbox, "nothing", 0x700, true));
}

static void enter_another(UNUSED lfi_sandbox *sandbox) {
    SANDBOX other = fresh();
    OK(call(other, "nothing", 0x700, false));
    TRAPS(TRY(other, spoil, THEN_TRAPS), INSTRUCTION);
}

CASE(around_a_host_function) {
    lfi_sandbox *sandbox = set_up();
    void (*const actions[])(lfi_sandbox *) = {NULL,
                                              use_an_unmapped_segment,
                                              use_the_rivals_segment,
                                              use_a_nearby_segment,
                                              let_rival_spoil,
                                              enter_again,
                                              enter_another};
    EACH(action, actions) {
        OK(lfi_sandbox_reset(sandbox));
        CALL(sandbox, nothing);
        choose_values(sandbox);
        in_host_function = *action;
        OK(call(sandbox, "spoil", CALLS_HOST, false));
        check_after_host(sandbox, RESULT);
        OK(call(sandbox, "nothing", 0x700, true));
    }
    EQUAL(host_calls, COUNT(actions));
    tear_down(sandbox);
}

static void *interrupt_soon(void *sandbox) {
    sleep_for(2 * MILLISECOND);
    lfi_sandbox_interrupt(sandbox);
    return NULL;
}

// With `may_fault`, the guest's own arithmetic can end it first.
static void end_in_every_way(bool may_fault) {
    lfi_sandbox *sandbox = set_up();
    for (long how = 0; how < 16; how++) {
        if ((how & THEN_TRAPS) && (how & THEN_SPINS))
            continue;
        CALL(sandbox, nothing);
        choose_values(sandbox);
        pthread_t thread = how & THEN_SPINS ? start_thread(interrupt_soon, sandbox) : 0;
        lfi_error *error = dirty_call(sandbox, function_named("spoil", "l(l)"), how);
        if (how & THEN_SPINS)
            join_thread(thread);
        if (may_fault && error && lfi_error_trap(error) == LFI_TRAP_ARITHMETIC)
            lfi_error_free(error);
        else if (how & THEN_TRAPS)
            TRAPS(error, INSTRUCTION);
        else if (how & THEN_SPINS)
            REFUSED(error, INTERRUPTED);
        else
            OK(error || may_fault ? error : call(sandbox, "nothing", 0x700, true));
        OK(lfi_sandbox_reset(sandbox));
    }
    tear_down(sandbox);
}

CASE(however_it_ends) {
    end_in_every_way(false);
}

// The guest's division by zero is left pending, though it may have no way to unmask anything.
CASE(with_an_exception_that_the_host_unmasked) {
    if (feenableexcept(FE_DIVBYZERO) == -1)
        skip_case("this processor cannot trap on floating-point exceptions");
    end_in_every_way(true);
    CHECK(host_calls > 0);
}

HOST_FUNCTION(wants_a_zero) {
    EQUAL(arguments[0].bits, 0);
    host_calls++;
    return NULL;
}

// The guest sets no floating-point value, and perhaps has no instruction that could.
CASE(unset_floats_are_not_the_hosts) {
    lfi_sandbox *sandbox = set_up();
    lfi_value result, arguments[] = {{0}, {FIRST_HOST_CALL + 1}};
    lfi_ptr unused;
    OK(lfi_sandbox_new_callback(sandbox, "d(d)", then_dirties_registers, (void *)wants_a_zero,
                                &unused));
    for (int round = 0; round < 2; round++) {
        OK(dirty_call_any(sandbox, function_named("nothing", "d()"), NULL, 0, &result));
        EQUAL(result.bits, 0);
        OK(dirty_call_any(sandbox, function_named("on_stack", "d(ll)"), arguments, 2, &result));
        EQUAL(result.bits, 0);
    }
    EQUAL(host_calls, 2);
    tear_down(sandbox);
}
