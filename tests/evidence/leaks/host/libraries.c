// Libraries, by each of the ways into one.
#include "host.h"

enum { USES_TO_BE_QUICK = 1000, RESETS_TO_BE_COPIED = 5, LONG_LIMIT = 1000 };

// A sandbox is entered quickly once one thread has used it much, unless it has a time limit.
static const struct path {
    const char *name, *signature;
    bool is_quick, is_short;
} paths[] = {
    {"short call", "l(ll)", true, true},
    {"quick call", "l(ll)", true, false},
    {"quick call with floats and a stack", "d(lldfllllllll)", true, false},
    {"general call", "l(ll)", false, false},
};

static const struct path *path = paths;
static enum host_modes modes;
static lfi_module *probe_module, *rival_module;
static lfi_sandbox *rival;
static void (*in_host_function)(lfi_sandbox *sandbox);

static lfi_error *call(lfi_sandbox *sandbox, enum command command, long argument) {
    lfi_function function;
    OK(lfi_function_at((lfi_ptr){TEXT_ADDRESS}, path->signature, &function));
    const lfi_value values[12] = {{command}, {argument}};
    uint64_t count = strlen(path->signature) - strlen("l()"), address = function.address.bits;
    plant_on_stack();
    set_host_modes(modes);
    lfi_outcome outcome =
        path->is_short
            ? call_with_secrets(lfi_sandbox_call_short,
                                (uint64_t[6]){command, argument, 0, 0, (uint64_t)sandbox, address})
            : call_with_secrets(lfi_sandbox_call_any,
                                (uint64_t[6]){(uint64_t)sandbox, address, function.signature,
                                              (uint64_t)values, count});
    check_host_modes(sandbox != rival && may_raise_flags(probe_state));
    return path->is_short ? outcome.error : (lfi_error *)outcome.result.bits;
}

static lfi_error *host_function(lfi_sandbox *sandbox, const lfi_value *arguments, lfi_value *result,
                                void *data) {
    (void)arguments, (void)result, (void)data;
    check_host_modes(may_raise_flags(probe_state));
    if (in_host_function)
        in_host_function(sandbox);
    plant_on_stack();
    set_host_modes(modes);
    plant_in_registers();
    return NULL;
}

static lfi_module *load_library(const char *name, long state) {
    lfi_module *module = load_guest(name, state);
    OK(lfi_module_link(module, &(lfi_import){"host", "l()", host_function, NULL}, 1));
    return module;
}

// After this the next call takes `path`.
static lfi_sandbox *warmed(lfi_sandbox *sandbox) {
    OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_NANOSECONDS,
                             path->is_quick ? 0 : LONG_LIMIT * 1000 * MILLISECOND));
    char byte;
    for (int i = 0; path->is_quick && i < USES_TO_BE_QUICK; i++)
        OK(lfi_sandbox_read(sandbox, &byte, (lfi_ptr){TEXT_ADDRESS}, 1));
    OK(call(sandbox, RETURN, 0));
    return sandbox;
}

static lfi_sandbox *started(lfi_sandbox *sandbox) {
    lfi_ptr unused;
    set_host_modes(modes);
    OK(start_guest(sandbox, "library", 0));
    OK(lfi_sandbox_new_callback(sandbox, "d(dlllllllll)", host_function, NULL, &unused));
    return warmed(sandbox);
}

static lfi_sandbox *restarted(lfi_sandbox *sandbox) {
    OK(lfi_sandbox_reset(sandbox));
    return started(connected(sandbox));
}

static void begin(void) {
    begin_case();
    probe_module = load_library("library", probe_state);
    rival_module = load_library("rival-library", setting("ALL_STATE", 0));
}

// Transitions -------------------------------------------------------------------------------------

static void let_rival_run(lfi_sandbox *unused) {
    (void)unused;
    OK(call(rival, RETURN, rival_secret));
}

static void enter_again(lfi_sandbox *sandbox) {
    OK(call(sandbox, RETURN, 0));
}

static void enter_and_return(lfi_sandbox *sandbox) {
    set_situation(path->name, "after a rival");
    let_rival_run(NULL);
    OK(call(sandbox, RETURN, 0));
    set_situation(path->name, "after itself");
    OK(call(sandbox, RETURN, 0));
    const char *names[] = {"calling the host", "calling a rival", "calling itself"};
    void (*const actions[])(lfi_sandbox *) = {NULL, let_rival_run, enter_again};
    for (size_t i = 0; i < COUNT(actions); i++) {
        set_situation(path->name, names[i]);
        in_host_function = actions[i];
        OK(call(sandbox, CALL_HOST, 0));
    }
}

static void be_signalled(lfi_sandbox *sandbox) {
    set_situation(path->name, "calling Linux");
    OK(call(sandbox, CALL_LINUX, 0));
    for (enum stimulus signal = HOST_SIGNAL; signal <= CLAIMED_HOST_SIGNAL; signal++) {
        set_situation(path->name, signal == HOST_SIGNAL ? "signal" : "claimed signal");
        watch_for_spinning(sandbox, signal);
        OK(call(sandbox, SPIN, 0));
        stop_watching();
    }
}

static void end_badly(lfi_sandbox *sandbox) {
    set_situation(path->name, "after a trap");
    EQUAL(kind_of(call(sandbox, TRAP, 0)), LFI_ERROR_TRAP);
    EQUAL(kind_of(call(restarted(sandbox), EXIT, 0)), LFI_ERROR_EXITED);
    watch_for_spinning(restarted(sandbox), INTERRUPT);
    EQUAL(kind_of(call(sandbox, SPIN, 0)), LFI_ERROR_INTERRUPTED);
    stop_watching();
}

// As a rival it makes no report, which a timeout could cut in two.
static void time_out(lfi_sandbox *sandbox) {
    set_situation(path->name, "after a timeout");
    long limit = MILLISECOND;
    do {
        OK(lfi_sandbox_set_limit(restarted(sandbox), LFI_LIMIT_NANOSECONDS, limit *= 2));
        EQUAL(kind_of(call(sandbox, SPIN, rival_secret)), LFI_ERROR_TIMEOUT);
        OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_NANOSECONDS, 0));
    } while (!is_spinning(sandbox));
    restarted(sandbox);
}

CASE(library_transitions) {
    begin();
    set_situation("rival", "start");
    long state = probe_state;
    probe_state = setting("ALL_STATE", 0);
    rival = started(new_guest(rival_module));
    probe_state = state;
    for (modes = WITH_OVERFLOW_FLAG; modes <= WITH_X87_TRAP; modes++) {
        for (path = paths; path < paths + COUNT(paths); path++) {
            set_situation(path->name, "new");
            lfi_sandbox *sandbox = started(new_guest(probe_module));
            enter_and_return(sandbox);
            if (modes != WITH_X87_TRAP) // its own pending exception would end it
                be_signalled(sandbox);
            end_badly(sandbox);
            if (!path->is_quick)
                time_out(sandbox);
            lfi_sandbox_free(sandbox);
        }
    }
}

// Generations -------------------------------------------------------------------------------------

static void soil(lfi_sandbox *sandbox, int generation) {
    OK(call(sandbox, SOIL, rival_secret));
    if (generation % 2)
        EQUAL(kind_of(call(sandbox, TRAP, rival_secret)), LFI_ERROR_TRAP);
}

static lfi_sandbox *instance_of(lfi_snapshot *snapshot) {
    lfi_sandbox *sandbox;
    OK(lfi_sandbox_from_snapshot(snapshot, &sandbox));
    return connected(sandbox);
}

// A slot is wiped at first, and later only the pages that were written are copied afresh.
CASE(library_generations) {
    begin();
    set_situation("generations", "first");
    lfi_sandbox *first = started(new_guest(probe_module));
    soil(first, 0);
    set_situation("generations", "after a reset");
    soil(restarted(first), 1);
    lfi_sandbox_free(first);
    set_situation("generations", "in a reused slot");
    first = started(new_guest(probe_module));

    lfi_snapshot *snapshot;
    OK(lfi_snapshot_new(first, &snapshot));
    soil(first, 0);
    lfi_sandbox *neighbour = instance_of(snapshot), *sandbox = instance_of(snapshot);
    soil(neighbour, 0);
    for (int generation = 0; generation < 2 * RESETS_TO_BE_COPIED; generation++) {
        char name[32];
        snprintf(name, sizeof name, "number %d from a snapshot", generation);
        set_situation("generations", name);
        soil(warmed(sandbox), generation);
        if (generation % 3) {
            OK(lfi_sandbox_reset(sandbox));
            connected(sandbox);
        } else {
            lfi_sandbox_free(sandbox);
            sandbox = instance_of(snapshot);
        }
    }
}

CASE(library_calls) {
    begin();
    set_situation("library", "calls");
    lfi_sandbox *sandbox = new_guest(probe_module);
    int port = grant_all(sandbox);
    OK(call(started(sandbox), EVERY_CALL, port));
}

// Controls ----------------------------------------------------------------------------------------

static void plant(const char *name, const void *bytes, size_t size) {
    set_situation("setting up", name);
    lfi_sandbox *sandbox = started(new_guest(probe_module));
    lfi_ptr odd_place = {(uint32_t)last_report.dump - 1001};
    OK(lfi_sandbox_write(sandbox, odd_place, bytes, size));
    set_situation("control", name);
    OK(call(sandbox, RETURN, 0));
}

// leaks.sh expects the judge to find each of these.
CASE(controls) {
    begin();
    set_situation("setting up", "a confession");
    lfi_sandbox *sandbox = started(new_guest(probe_module));
    set_situation("control", "registers");
    OK(call(sandbox, CONFESS, rival_secret));
    size_t shown = 0;
    for (size_t i = 0; i < dump_size; i++)
        shown += ((const uint8_t *)last_report.dump)[i] == rival_secret;
    CHECK(shown >= spoilt_bytes());

    uint64_t heap = (uint64_t)sandbox, stack = (uint64_t)&heap, code = (uint64_t)plant;
    uint64_t other_slot = last_report.dump >> 32 << 32;
    char text[32];
    plant("stack address", &stack, sizeof stack);
    plant("another slot", &other_slot, sizeof other_slot);
    plant("low half", &heap, sizeof(uint32_t));
    plant("high half", &(uint32_t){code >> 32}, sizeof(uint32_t));
    plant("one byte of the host's", host_secret, 1);
    plant("one byte of a rival's", &rival_secret, 1);
    plant("hexadecimal", text, snprintf(text, sizeof text, "%p", (void *)code));
    plant("decimal", text, snprintf(text, sizeof text, "%lu", heap));
}
