#include "trials.h"

#include <time.h>

#define AS_NAME(kind) #kind,
static const char *const kind_names[] = {INTERRUPTIONS(AS_NAME)};

struct trial trial;
lfi_sandbox *subject;

static const struct scenario *scenario;
static struct instruction *steps[1 << 14];
static size_t step_count, target_step, reached_step;

// Interruptions -----------------------------------------------------------------------------------

static volatile int host_signals_handled;

static void on_host_signal(UNUSED int number, UNUSED siginfo_t *info, void *context) {
    host_signals_handled++;
    EQUAL(pc_in(context), address_of_instruction(trial.target));
    CHECK(((uintptr_t)context - (uintptr_t)guest_code.base) >> 32);
    if (ARCH_HANDLERS_INHERIT_MODES)
        check_host_modes();
    if (trial.kind == RELAYED_SIGNAL)
        lfi_sandbox_signal(subject, LFI_FIRST_PROCESS, SIGUSR1);
}

static sem_t interrupt_wanted, interrupt_sent;

static void *interrupt_on_demand(UNUSED void *unused) {
    for (;; sem_post(&interrupt_sent)) {
        wait_for(&interrupt_wanted);
        lfi_sandbox_interrupt(subject);
    }
}

void interrupt_from_another_thread(void) {
    sem_post(&interrupt_wanted);
    wait_for(&interrupt_sent);
}

// A deadline cannot be aimed. So this thread's clock jumps past it, and gets the watchdog's signal.
static _Thread_local bool is_past_deadline;
bool watchdog_kick(pid_t thread);

WRAP(clock_gettime, int, clockid_t clock, struct timespec *time) {
    int result = real_clock_gettime(clock, time);
    if (is_past_deadline && clock == CLOCK_MONOTONIC)
        time->tv_sec += 2 * TIME_LIMIT / (1000 * MILLISECOND);
    return result;
}

static void strike(struct instruction *next, ucontext_t *context) {
    trial.has_struck = true;
    strike_program(next, context);
    if (trial.kind == HOST_SIGNAL || trial.kind == RELAYED_SIGNAL)
        SUCCEEDS(tgkill(getpid(), gettid(), SIGUSR2));
    if (trial.kind == PASSED_ON_SIGNAL)
        SUCCEEDS(tgkill(getpid(), gettid(), ARCH_DEADLINE_SIGNAL));
    if (trial.kind == INTERRUPT)
        interrupt_from_another_thread();
    if (trial.kind == TIMEOUT) {
        is_past_deadline = true;
        CHECK(watchdog_kick(gettid()));
    }
}

// Oracles -----------------------------------------------------------------------------------------

bool check_stopped(lfi_error *error) {
    if (!trial.has_struck || !(BIT(trial.kind) & STOPPING_KINDS))
        return false;
    if (trial.kind == KILL)
        TRAPS(error, SIGNAL);
    else if (trial.kind == TIMEOUT)
        REFUSED(error, TIMEOUT);
    else
        REFUSED(error, INTERRUPTED);
    return true;
}

void check_stack(uint64_t from, uint64_t to) {
    const uint64_t nearby = 64 * MIB, slot = (uintptr_t)guest_code.base;
    const void *const landmarks[] = {check_stack, &nearby, subject, &errno, stdout};
    for (uint64_t *word = (uint64_t *)(slot + (from & -8)); (uintptr_t)word < slot + to; word++) {
        if (*word >> 32 == 0 || *word >> 32 == slot >> 32)
            continue;
        EACH(landmark, landmarks)
            CHECK(*word - (uintptr_t)*landmark + nearby > 2 * nearby);
    }
}

// Reaching a step ---------------------------------------------------------------------------------

// On ARM64 a breakpoint makes a store-exclusive fail, so its loop goes round only while listed.
static bool is_in_exclusive_loop(const struct instruction *instruction) {
    enum { LONGEST_LOOP = 12 };
    for (int i = 0; i < LONGEST_LOOP && instruction - i >= instruction->code->list; i++)
        if (strstr(instruction[-i].text, "ldxr") || strstr(instruction[-i].text, "ldaxr"))
            return true;
    return false;
}

static void note_step(struct instruction *next, UNUSED ucontext_t *context) {
    if (next->visits && is_in_exclusive_loop(next))
        return;
    CHECK(step_count < COUNT(steps));
    steps[step_count++] = next;
}

static void approach(struct instruction *next, ucontext_t *context);

// To pass an earlier visit to the target, it stops there and at the step after.
static void aim_from(size_t step, bool is_passing) {
    reached_step = step;
    while (!is_passing && steps[reached_step] != trial.target)
        reached_step++;
    stop_at(steps[reached_step], reached_step == target_step ? strike : approach);
}

static void approach(struct instruction *next, UNUSED ucontext_t *context) {
    aim_from(reached_step + 1, next == trial.target);
}

static void begin_steps(void) {
    if (trial.target)
        aim_from(0, false);
    else
        step_through(!scenario->spares_guest, setting("VISITS", 3), note_step);
}

static void begin_after_prelude(UNUSED struct instruction *next, UNUSED ucontext_t *context) {
    scenario->prelude();
    begin_steps();
}

void open_window(uint64_t slot) {
    find_guest_at(slot);
    if (scenario->opens_at)
        stop_at(instruction_at((uintptr_t)scenario->opens_at), begin_after_prelude);
    else
        begin_steps();
}

void close_window(void) {
    run_freely();
}

// Trials ------------------------------------------------------------------------------------------

static FILE *record;

static void play(enum interruption kind, struct instruction *target) {
    note_whereabouts("SCENARIO=%s KIND=%d STEP=%zu: %s at%s", scenario->name, kind, target_step,
                     kind_names[kind], target ? target->text : " no step\n");
    trial.kind = kind;
    trial.target = target;
    trial.has_struck = false;
    host_signals_handled = 0;
    scenario->play(scenario);
    is_past_deadline = false;
    check_host_modes();
    CHECK(trial.has_struck == (target != NULL));
    EQUAL(host_signals_handled, target && (BIT(kind) & (HOST_KINDS | BIT(RELAYED_SIGNAL))));
}

static struct {
    long kind, step, seed, first, again;
} chosen;

static bool is_chosen(enum interruption kind, size_t step) {
    const struct instruction *target = steps[step];
    if ((chosen.kind < 0 ? !(scenario->kinds & BIT(kind)) : chosen.kind != kind) ||
        (kind == SMASHED_STACK && target->code != &guest_code))
        return false;
    if (chosen.step >= 0)
        return chosen.step == (long)step;
    if (kind == SMASHED_STACK && strstr(target->text, " ret"))
        return true;
    if (target->suffered & BIT(kind))
        return chosen.again && (step + kind + chosen.seed) % chosen.again == 0;
    // Whatever is left out, each instruction suffers something.
    return (target - target->code->list + kind + chosen.seed) % chosen.first == 0 ||
           (kind == INTERRUPT && !target->suffered);
}

static size_t last_resumption(void) {
    size_t last = 0;
    for (size_t i = 1; i < step_count; i++)
        if (steps[i]->code == &guest_code && steps[i - 1]->code == &transitions)
            last = i;
    return last;
}

void try_each_step(const struct scenario *next) {
    const char *only = getenv("SCENARIO");
    if (only && *only && strcmp(only, next->name) != 0)
        return;
    scenario = next;
    step_count = target_step = 0;
    trial.is_before_last_resumption = false;
    play(HOST_SIGNAL, NULL);
    CHECK(step_count > 0);
    size_t resumption = last_resumption();
    for (target_step = 0; target_step < step_count; target_step++) {
        struct instruction *target = steps[target_step];
        trial.is_before_last_resumption = target_step <= resumption;
        for (enum interruption kind = 0; kind < KIND_COUNT; kind++) {
            if (!is_chosen(kind, target_step))
                continue;
            play(kind, target);
            target->suffered |= BIT(kind);
            fprintf(record, "%s %s %x%s", kind_names[kind],
                    target->code == &transitions ? "transition" : "guest", target->offset,
                    target->text);
        }
    }
}

void trials_set_up(void) {
    chosen.kind = setting("KIND", -1);
    chosen.step = setting("STEP", -1);
    chosen.seed = setting("SEED", 1);
    chosen.first = setting("FIRST", 1);
    chosen.again = setting("AGAIN", 1);
    stepper_set_up();
    set_host_modes();
    CHECK(record = fopen("record", "a"));
    // Without SA_ONSTACK, which is for liblfi to add.
    struct sigaction action = {.sa_sigaction = on_host_signal, .sa_flags = SA_SIGINFO};
    SUCCEEDS(sigaction(SIGUSR2, &action, NULL));
    SUCCEEDS(sigaction(ARCH_DEADLINE_SIGNAL, &action, NULL));
    sem_init(&interrupt_wanted, 0, 0);
    sem_init(&interrupt_sent, 0, 0);
    start_thread(interrupt_on_demand, NULL);
}
