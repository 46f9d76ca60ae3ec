// Calls into the puppet of tests/embedding, by each of the runtime's ways.
#include "trials.h"

extern const char library_entry[];

enum { ARGUMENT = 0x700, RESULT = 0x1234567, STACK_DEPTH = 8 << 10, CALLS_FOR_BIAS = 300 };

static enum { GENERAL, QUICK, SHORT, WAY_COUNT } way;
static uint32_t stack_top;
static bool is_interrupted_early;

// What the host function does besides.
enum { JUST_RETURNS, MOVES_THE_SEGMENT, FAILS_THE_CALL };
static long host_habit;

HOST_FUNCTION(host) {
    check_host_modes();
    if (host_habit == MOVES_THE_SEGMENT)
        set_host_segment((void *)0x12345000);
    *result = lfi_from_int(RESULT);
    return host_habit == FAILS_THE_CALL ? lfi_error_new("it fails") : NULL;
}

static void renew(void) {
    static uint64_t state = 1, words[512];
    OK(lfi_sandbox_reset(subject));
    if (!*words)
        EACH(word, words)
            *word = next_random(&state);
    OK(lfi_sandbox_write(subject, AT(address_of("wanted")), words, sizeof words));
    is_interrupted_early = false;
    host_habit = JUST_RETURNS;
}

static void start(void) {
    renew();
    CALL(subject, nothing, 0);
    CALL(subject, nothing, 0);
}

static lfi_error *call_in_window(lfi_function function, const lfi_value *values, size_t count) {
    volatile double inexact = 1;
    inexact /= 3; // so that the host has an exception flag to hide
    open_window((uintptr_t)slot_base(subject));
    lfi_error *error = way == SHORT && count <= 4 && function.signature == count
                           ? dirty_call_short(values[0], values[1], values[2], values[3], subject,
                                              function.address)
                                 .error
                           : dirty_call_any(subject, function, values, count, NULL);
    close_window();
    check_host_modes();
    CHECK(!has_lost_a_register);
    check_stack(stack_top - STACK_DEPTH, stack_top);
    return error;
}

// Returns whether the guest was left to finish. `own_end` is the kind of error that it ends with
// by itself, if any. A call may end before it is stopped, but then an interrupt stops the next.
static bool has_finished(lfi_error *error, lfi_error_kind own_end) {
    bool is_interrupted = is_interrupted_early || (trial.has_struck && trial.kind == INTERRUPT);
    lfi_error_kind kind = error ? lfi_error_get_kind(error) : 0;
    if (kind == own_end || (is_interrupted && kind == LFI_ERROR_INTERRUPTED))
        lfi_error_free(error);
    else if (!check_stopped(error))
        OK(error);
    CHECK(kind || !own_end);
    if (!kind && is_interrupted)
        REFUSED(TRY(subject, nothing, 0), INTERRUPTED);
    return kind == own_end;
}

// Scenarios ---------------------------------------------------------------------------------------

static void starts(UNUSED const struct scenario *scenario) {
    renew();
    lfi_function function = function_named("nothing", "l(l)");
    if (has_finished(call_in_window(function, (lfi_value[4]){{ARGUMENT}}, 1), 0))
        check_entry(subject, function, ARGUMENT, false);
}

static void returns(UNUSED const struct scenario *scenario) {
    start();
    lfi_function function = function_named("nothing", "l(l)");
    if (has_finished(call_in_window(function, (lfi_value[4]){{ARGUMENT}}, 1), 0))
        check_entry(subject, function, ARGUMENT, false);
}

static void takes_many_arguments(UNUSED const struct scenario *scenario) {
    start();
    lfi_function function = function_named("nothing", "d(lllllllld)");
    if (has_finished(call_in_window(function, (lfi_value[9]){{ARGUMENT}}, 9), 0))
        check_entry(subject, function, ARGUMENT, false);
}

// If it is interrupted in time it never returns, so a lost interrupt is a hang.
static void calls_the_host(const struct scenario *scenario) {
    start();
    host_habit = scenario->detail;
    bool spins = trial.kind == INTERRUPT && trial.is_before_last_resumption;
    lfi_value how[4] = {{CALLS_HOST | (spins ? THEN_SPINS : 0)}};
    lfi_error *error = call_in_window(function_named("spoil", "l(l)"), how, 1);
    bool fails = host_habit == FAILS_THE_CALL;
    if (has_finished(error, fails ? LFI_ERROR_CUSTOM : 0) && !fails)
        check_after_host(subject, RESULT);
}

static void traps(UNUSED const struct scenario *scenario) {
    start();
    has_finished(call_in_window(function_named("spoil", "l(l)"), (lfi_value[4]){{THEN_TRAPS}}, 1),
                 LFI_ERROR_TRAP);
}

static void makes_a_call(const struct scenario *scenario) {
    start();
    lfi_ptr pointer;
    OK(lfi_sandbox_new_callback(subject, "l(d)", host, NULL, &pointer));
    lfi_value values[4] = {{stack_top - STACK_DEPTH / 2}, {scenario->detail}};
    has_finished(call_in_window(function_named("on_stack", "l(ll)"), values, 2),
                 scenario->detail > FIRST_HOST_CALL + 1 ? LFI_ERROR_TRAP : 0);
}

static void interrupt_early(void) {
    is_interrupted_early = true;
    interrupt_from_another_thread();
}

static const struct scenario scenarios[] = {
    {"starts", .play = starts},
    {"returns", .play = returns},
    {"returns+interrupt", .play = returns, .opens_at = library_entry, .prelude = interrupt_early},
    {"takes_many_arguments", .play = takes_many_arguments},
    {"calls_the_host", .play = calls_the_host, .detail = JUST_RETURNS},
    {"calls_the_host+segment", .play = calls_the_host, .detail = MOVES_THE_SEGMENT},
    {"calls_the_host+error", .play = calls_the_host, .detail = FAILS_THE_CALL},
    {"traps", .play = traps},
    {"makes_a_linux_call", .play = makes_a_call, .detail = SYS_getpid},
    {"calls_back_with_a_double", .play = makes_a_call, .detail = FIRST_HOST_CALL + 1},
    {"calls_back_nothing", .play = makes_a_call, .detail = FIRST_HOST_CALL + 2},
};

// A time limit keeps a call on the general way.
static void try_by_way(const char *way_name) {
    subject = fresh();
    for (int i = 0; i < CALLS_FOR_BIAS; i++)
        load_word(subject, TEXT);
    OK(lfi_sandbox_set_limit(subject, LFI_LIMIT_NANOSECONDS, way == GENERAL ? TIME_LIMIT : 0));
    CALL(subject, nothing, 0);
    stack_top = load_word(subject, address_of("at_entry") + 8L * DUMPED_STACK_POINTER);
    EACH(listed, scenarios) {
        struct scenario scenario = *listed;
        char name[64];
        snprintf(name, sizeof name, "%s/%s", way_name, listed->name);
        scenario.name = name;
        scenario.kinds = HOST_KINDS;
        if (!scenario.prelude)
            scenario.kinds |= BIT(INTERRUPT) | (way == GENERAL ? BIT(TIMEOUT) : 0);
        try_each_step(&scenario);
    }
    lfi_sandbox_free(subject);
}

CASE(libraries) {
    use_module("guest");
    OK(lfi_module_link(module, &(lfi_import){"host", "l()", then_dirties_registers, (void *)host},
                       1));
    trials_set_up();
    const char *const names[] = {"general", "quick", "short"};
    for (way = 0; way < WAY_COUNT; way++)
        try_by_way(names[way]);
}
