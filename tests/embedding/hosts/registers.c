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

static lfi_error *call(lfi_sandbox *sandbox, const char *name, long argument, bool own) {
    lfi_function function = function_named(name, "l(l)");
    set_host_modes();
    lfi_error *error =
        call_with_dirty_registers(sandbox, function, LFI_ARGUMENTS(lfi_from_int(argument)), NULL);
    check_host_modes();
    CHECK(!has_lost_a_register);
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

CASE(at_entry) {
    lfi_sandbox *sandbox = set_up();
    for (int round = 0; round < 3; round++) {
        let_rival_spoil(NULL);
        OK(call(sandbox, "nothing", 0x700, false));
    }
    choose_values(sandbox);
    OK(call(sandbox, "spoil", 0, false));
    OK(call(sandbox, "nothing", 0x700, true));
    let_rival_spoil(NULL);
    OK(call(sandbox, "nothing", 0x700, true));
    tear_down(sandbox);
}

CASE(after_a_reset) {
    lfi_sandbox *sandbox = set_up();
    SNAPSHOT snapshot = snapshot_of(sandbox);
    for (int round = 0; round < 12; round++) {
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

static void set_modes_again(UNUSED lfi_sandbox *sandbox) {
    set_host_modes();
}

CASE(around_a_host_function) {
    lfi_sandbox *sandbox = set_up();
    void (*const actions[])(lfi_sandbox *) = {NULL, set_modes_again, let_rival_spoil, enter_again,
                                              enter_another};
    EACH(action, actions) {
        OK(lfi_sandbox_reset(sandbox));
        CALL(sandbox, nothing);
        choose_values(sandbox);
        in_host_function = *action;
        OK(call(sandbox, "spoil", CALLS_HOST, false));
        check_after_host(sandbox, RESULT);
    }
    EQUAL(host_calls, COUNT(actions));
    tear_down(sandbox);
}

// With `may_fault`, the guest's own arithmetic can end it first.
static void end_in_every_way(bool may_fault) {
    lfi_sandbox *sandbox = set_up();
    for (long how = 0; how < 16; how++) {
        if ((how & THEN_TRAPS) && (how & THEN_SPINS))
            continue;
        OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_NANOSECONDS, 0));
        CALL(sandbox, nothing);
        OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_NANOSECONDS,
                                 how & THEN_SPINS ? 2 * MILLISECOND : 0));
        choose_values(sandbox);
        lfi_error *error = call_with_dirty_registers(sandbox, function_named("spoil", "l(l)"),
                                                     LFI_ARGUMENTS(lfi_from_int(how)), NULL);
        check_host_modes();
        CHECK(!has_lost_a_register);
        if (may_fault && error && lfi_error_trap(error) == LFI_TRAP_ARITHMETIC)
            lfi_error_free(error);
        else if (how & THEN_TRAPS)
            TRAPS(error, INSTRUCTION);
        else if (how & THEN_SPINS)
            REFUSED(error, TIMEOUT);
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
        OK(call_with_dirty_registers(sandbox, function_named("nothing", "d()"), NULL, 0, &result));
        EQUAL(result.bits, 0);
        OK(call_with_dirty_registers(sandbox, function_named("on_stack", "d(ll)"), arguments, 2,
                                     &result));
        EQUAL(result.bits, 0);
    }
    EQUAL(host_calls, 2);
    tear_down(sandbox);
}
