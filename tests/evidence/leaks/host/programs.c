// Programs. Each runs twice: on the usual paths, and with a tracer that plants secrets between any
// call and its return.
#include "host.h"

static lfi_module *probe, *rival;
static pthread_key_t thread_key;

// A thread that the runtime started must not end with the modes of the guest that needed it.
static void at_end_of_thread(void *unused) {
    (void)unused;
    check_default_modes();
}

static void tracer(const lfi_event *event, void *data) {
    (void)event, (void)data;
    check_default_modes();
    pthread_setspecific(thread_key, &thread_key);
    plant_on_stack();
    use_modes(WITH_OVERFLOW_FLAG);
    plant_in_registers();
}

static void begin(void) {
    begin_case();
    EQUAL(pthread_key_create(&thread_key, at_end_of_thread), 0);
    probe = load_guest("program", probe_state);
    rival = load(engine, "programs/rival");
}

// It has the slot that a rival has just left.
static lfi_sandbox *prepare(const char *role, bool is_traced) {
    set_situation(is_traced ? "traced program" : "program", role);
    set_host_modes(is_traced ? WITH_X87_TRAP : WITH_OVERFLOW_FLAG);
    lfi_sandbox *sandbox = new_guest(rival);
    OK(start_guest(sandbox, "soil", 0));
    lfi_sandbox_free(sandbox);
    sandbox = new_guest(probe);
    OK(lfi_sandbox_trace(sandbox, is_traced ? tracer : NULL, NULL));
    return sandbox;
}

static void run_role(const char *role, bool is_traced, bool has_grants) {
    lfi_sandbox *sandbox = prepare(role, is_traced);
    OK(start_guest(sandbox, role, has_grants ? grant_all(sandbox) : 0));
    lfi_sandbox_free(sandbox);
}

static void disturb(const char *name, enum stimulus stimulus, bool is_traced) {
    lfi_sandbox *sandbox = prepare(name, is_traced);
    watch_for_spinning(sandbox, stimulus);
    EQUAL(kind_of(start_guest(sandbox, "spin", 0)),
          stimulus == INTERRUPT ? LFI_ERROR_INTERRUPTED : 0);
    stop_watching();
    lfi_sandbox_free(sandbox);
}

// However busy the machine is, some limit lets the guest get as far as spinning.
static void time_out(bool is_traced) {
    bool has_spun = false;
    for (long limit = 10 * MILLISECOND; !has_spun; limit *= 2) {
        lfi_sandbox *sandbox = prepare("timeout", is_traced);
        OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_NANOSECONDS, limit));
        EQUAL(kind_of(start_guest(sandbox, "hang", 0)), LFI_ERROR_TIMEOUT);
        has_spun = is_spinning(sandbox);
        lfi_sandbox_free(sandbox);
    }
}

static void reuse(bool is_traced) {
    lfi_sandbox *sandbox = prepare("trap", is_traced);
    EQUAL(kind_of(start_guest(sandbox, "trap", 0)), LFI_ERROR_TRAP);
    OK(lfi_sandbox_reset(sandbox));
    OK(start_guest(connected(sandbox), "soil", 0));
    OK(lfi_sandbox_reset(sandbox));
    set_situation("program", "after a reset");
    OK(start_guest(connected(sandbox), "nothing", 0));
    lfi_sandbox_free(sandbox);
}

CASE(program_transitions) {
    begin();
    for (int is_traced = 0; is_traced < 2; is_traced++) {
        run_role("signals", is_traced, false);
        run_role("processes", is_traced, false);
        disturb("host's signal", HOST_SIGNAL, is_traced);
        disturb("host's signal that the runtime claims", CLAIMED_HOST_SIGNAL, is_traced);
        disturb("guest's signal", GUEST_SIGNAL, is_traced);
        disturb("interrupt", INTERRUPT, is_traced);
        time_out(is_traced);
        reuse(is_traced);
    }
}

CASE(program_calls) {
    begin();
    for (int is_traced = 0; is_traced < 2; is_traced++)
        run_role("calls", is_traced, true);
}

// Between the probe and a rival of every class.
CASE(program_switches) {
    begin();
    for (int is_traced = 0; is_traced < 2; is_traced++)
        run_role("switches", is_traced, true);
}
