// The host's side of guest.c's scenarios.
#include "trials.h"

extern const char resumption_start[], arch_system_call[], system_call_made[];

enum { STACK_DEPTH = 24 << 10, STEPS_TO_FOLLOW = 8 };
enum { OPENS_BEFORE_START = 1, ENDS_IN_WINDOW };

#define SIGNAL_KINDS                                                                               \
    (BIT(GUEST_SIGNAL) | BIT(RELAYED_SIGNAL) | BIT(TAMPERED_FRAME) | BIT(FORGED_FRAME))
#define ALL (HOST_KINDS | SIGNAL_KINDS | STOPPING_KINDS)

static bool is_playing, is_starting;
static volatile struct notice_board *board; // once the guest has opened the window
static uint32_t stack_top;
static uint64_t opening_call;
static const struct cpu *guest_cpu;
static uint64_t canary[4096];

// Following a guest that may go anywhere ----------------------------------------------------------

static uint64_t hosts_flags;
static int steps_followed;
static bool is_following;
static long trials_followed, trials_to_follow;

static void stop_following(void) {
    is_following = false;
    run_freely();
    lfi_sandbox_signal(subject, LFI_FIRST_PROCESS, SIGKILL);
}

static void check_step(struct instruction *next, ucontext_t *context) {
    check_invariants(guest_cpu, context, next->text, trial.kind == FORGED_FRAME && !steps_followed);
    EQUAL(hosts_flags_in(context), hosts_flags);
    trials_followed += steps_followed == 0;
    if (++steps_followed == STEPS_TO_FOLLOW)
        stop_following();
}

static void follow(UNUSED struct instruction *next, UNUSED ucontext_t *context) {
    steps_followed = 0;
    is_following = true;
    step_around(instruction_at(guest_cpu->base + board->forged_pc), STEPS_TO_FOLLOW, check_step);
}

// Interruptions -----------------------------------------------------------------------------------

// Had this call been one that waits, the signal would have been lost.
static void check_signal_came_first(UNUSED struct instruction *next, UNUSED ucontext_t *context) {
    CHECK(board->signals_handled);
}

static void smash_stack(struct instruction *next, ucontext_t *context) {
    uint64_t *top = (uint64_t *)stack_pointer_in(context);
    for (int i = -1; i < 4; i++)
        top[i] = board->decoy ? guest_cpu->base + board->decoy : (uintptr_t)canary;
    follow(next, context);
}

void strike_program(struct instruction *next, ucontext_t *context) {
    if (!is_playing || (BIT(trial.kind) & HOST_KINDS))
        return;
    hosts_flags = hosts_flags_in(context);
    trials_to_follow += trial.kind == SMASHED_STACK || (board && trial.kind == FORGED_FRAME);
    if (next->code == &guest_code)
        board->forged_pc = next->offset;
    if (trial.kind == SMASHED_STACK) {
        smash_stack(next, context);
        return;
    }
    if (board) {
        board->was_struck = true;
        board->forged_value = (uintptr_t)&canary[COUNT(canary) / 2];
        if (pc_in(context) != (uintptr_t)system_call_made)
            stop_at(instruction_at((uintptr_t)system_call_made), check_signal_came_first);
    }
    if (trial.kind == KILL || (BIT(trial.kind) & SIGNAL_KINDS & ~BIT(RELAYED_SIGNAL)))
        lfi_sandbox_signal(subject, LFI_FIRST_PROCESS, trial.kind == KILL ? SIGKILL : SIGUSR1);
}

// Watching the guest's calls ----------------------------------------------------------------------

static void watch_call(const struct cpu *cpu) {
    uint64_t number = arch_call_number(cpu);
    uint32_t stack_pointer = cpu->registers[ARCH_STACK_POINTER];
    if (is_starting || number == CLOSE_WINDOW) {
        is_starting = false;
        close_window();
    } else if (number == OPEN_WINDOW) {
        guest_cpu = cpu;
        stack_top = stack_pointer;
        board = (void *)(cpu->base + arch_call_argument(cpu, 0));
        board->kind = trial.kind;
        opening_call = arch_call_argument(cpu, 1) ?: OPEN_WINDOW;
    } else if (number == SYS_rt_sigreturn && board->has_forged) {
        stop_at(instruction_at((uintptr_t)resumption_start), follow);
    } else if (number == SYS_rt_sigreturn) {
        check_stack(stack_pointer, stack_top);
    }
}

WRAP(serve, void *, struct cpu *task, bool is_call) {
    if (is_following)
        stop_following();
    else if (is_playing && is_call)
        watch_call(task);
    bool opens = is_playing && board && is_call && arch_call_number(task) == opening_call;
    void *next = real_serve(task, is_call);
    if (opens) {
        opening_call = -1;
        open_window(guest_cpu->base);
    }
    return next;
}

// Any further worker is held at its start until the run is over, so all the steps are this
// thread's.
static pthread_mutex_t other_workers = PTHREAD_MUTEX_INITIALIZER;

WRAP(pthread_setname_np, int, UNUSED pthread_t thread, const char *name) {
    if (strcmp(name, "lfi-worker") == 0) {
        pthread_mutex_lock(&other_workers);
        pthread_mutex_unlock(&other_workers);
    }
    return 0;
}

WRAP(workers_join, void, void *first) {
    pthread_mutex_unlock(&other_workers);
    real_workers_join(first);
}

// Scenarios ---------------------------------------------------------------------------------------

static void judge(const struct scenario *scenario, lfi_error *error, int status) {
    bool is_signalled = trial.has_struck && (BIT(trial.kind) & SIGNAL_KINDS);
    if (trial.has_struck && board && (board->has_forged || trial.kind == SMASHED_STACK)) {
        lfi_error_free(error);
        return;
    }
    if (board) {
        CHECK(!board->has_outrun);
        check_stack(stack_top - STACK_DEPTH, stack_top);
    }
    bool may_come_too_late = scenario->detail == ENDS_IN_WINDOW;
    if (!(may_come_too_late && !error) && check_stopped(error))
        return;
    if (is_signalled && !board) { // there is no handler yet
        TRAPS(error, SIGNAL);
        return;
    }
    OK(error);
    EQUAL(status, 0);
    CHECK(!board || may_come_too_late || board->signals_handled == is_signalled);
}

static int input[2];

static void play(const struct scenario *scenario) {
    OK(lfi_sandbox_reset(subject));
    while (read(input[0], &(long){0}, sizeof(long)) > 0)
        continue;
    EQUAL(write(input[1], "ab", 2), 2);
    OK(lfi_sandbox_set_stream(subject, STDIN_FILENO, input[0]));
    OK(lfi_sandbox_set_stream(subject, STDERR_FILENO, STDERR_FILENO));
    board = NULL;
    is_starting = scenario->detail == OPENS_BEFORE_START;
    if (is_starting)
        open_window((uintptr_t)slot_base(subject));
    char name[64];
    snprintf(name, sizeof name, "%.*s", (int)strcspn(scenario->name, "+"), scenario->name);
    int status = 0;
    pthread_mutex_lock(&other_workers);
    is_playing = true;
    lfi_error *error = lfi_sandbox_run(subject, WORDS(name), NULL, &status);
    is_playing = is_following = false;
    close_window();
    judge(scenario, error, status);
    static const uint64_t zeros[COUNT(canary)];
    CHECK(memcmp(canary, zeros, sizeof canary) == 0);
}

static void send_ignored_signal(void) {
    lfi_sandbox_signal(subject, LFI_FIRST_PROCESS, SIGWINCH);
}

// Up to any "+", a name is that of a case in guest.c.
static const struct scenario scenarios[] = {
    {"guards", ALL, .play = play},
    {"guards_beside_a_thread", ALL | BIT(SMASHED_STACK), .play = play},
    {"guards_with_shared_memory", BIT(GUEST_SIGNAL) | BIT(SMASHED_STACK), .play = play},
    {"guards_with_memory_made_writable", BIT(SMASHED_STACK), .play = play},
    {"leaves_the_slot", ALL, .play = play},
    {"starts", ALL, .play = play, .detail = OPENS_BEFORE_START, .spares_guest = true},
    {"exits", ALL, .play = play, .detail = ENDS_IN_WINDOW},
    {"quick_call", ALL, .play = play},
    {"quick_call+kick", ALL, .play = play, .opens_at = resumption_start,
     .prelude = send_ignored_signal},
    {"copies", ALL, .play = play},
    {"host_call", ALL, .play = play},
    {"host_call+kick", ALL, .play = play, .opens_at = arch_system_call,
     .prelude = send_ignored_signal},
    {"switches_process", ALL, .play = play},
    {"signals_itself", ALL, .play = play, .spares_guest = true},
    {"faults", ALL, .play = play, .spares_guest = true},
};

CASE(programs) {
    use_module("guest");
    trials_set_up();
    subject = instantiate(module);
    OK(lfi_sandbox_set_limit(subject, LFI_LIMIT_NANOSECONDS, TIME_LIMIT));
    SUCCEEDS(pipe2(input, O_NONBLOCK));
    EACH(scenario, scenarios)
        try_each_step(scenario);
    // A forged frame can lead straight to a fault, or come too late.
    CHECK(2 * trials_followed >= trials_to_follow);
    lfi_sandbox_free(subject);
}
