#include "cases.h"

#include <fenv.h>
#include <setjmp.h>
#include <time.h>
#include <ucontext.h>

enum { TICKS_WANTED = 5, HANDLED = 42 };

#ifdef __x86_64__
#define DEADLINE_SIGNAL (SIGRTMAX - 3)
#define TRAP_SIGNAL SIGILL
#define INTERRUPTED_PC gregs[REG_RIP]
#else
#define DEADLINE_SIGNAL (SIGRTMAX - 8)
#define TRAP_SIGNAL SIGTRAP
#define INTERRUPTED_PC pc
#endif

// The runtime's own thread has to make room for this too.
_Thread_local char large_thread_data[MIB];

// Handlers that interrupt a guest

static char *watched_slot;
static volatile sig_atomic_t ticks_in_guest;

static bool is_in_slot(uintptr_t address) {
    return address - (uintptr_t)watched_slot < 1UL << 32;
}

static void tick(UNUSED int number, UNUSED siginfo_t *info, void *context) {
    bool was_in_guest = is_in_slot(((ucontext_t *)context)->uc_mcontext.INTERRUPTED_PC);
    CHECK(!is_in_slot((uintptr_t)__builtin_frame_address(0)));
    CHECK(!was_in_guest || fegetround() != FE_TOWARDZERO);
    ticks_in_guest += was_in_guest;
}

static const struct sigaction ticking = {.sa_sigaction = tick, .sa_flags = SA_SIGINFO};

HOST_FUNCTION(has_ticked) {
    *result = lfi_from_int(ticks_in_guest >= TICKS_WANTED);
    return NULL;
}

static void (*meddle)(void);

HOST_FUNCTION(meddles) {
    meddle();
    return NULL;
}

// Sends `number` to this thread again and again, while a guest watches its stack.
static void tick_in_guest(int number, bool meddle_in_callback) {
    SANDBOX sandbox = just_called();
    watched_slot = slot_base(sandbox);
    ticks_in_guest = 0;
    struct sigevent event = {.sigev_notify = SIGEV_THREAD_ID, .sigev_signo = number};
    event._sigev_un._tid = gettid();
    timer_t timer;
    SUCCEEDS(timer_create(CLOCK_MONOTONIC, &event, &timer));
    SUCCEEDS(
        timer_settime(timer, 0, &(struct itimerspec){{0, MILLISECOND}, {0, MILLISECOND}}, NULL));
    long announce = meddle_in_callback ? callback(sandbox, meddles, NULL) : 0;
    EQUAL(CALL(sandbox, watch_stack, announce, callback(sandbox, has_ticked, NULL)), 0);
    SUCCEEDS(timer_delete(timer));
}

CASE(a_handler_from_before_the_engine) {
    SUCCEEDS(sigaction(SIGALRM, &ticking, NULL));
    tick_in_guest(SIGALRM, false);
}

static void install_handler(void) {
    SUCCEEDS(sigaction(SIGALRM, &ticking, NULL));
}

CASE(a_handler_from_a_callback) {
    signal(SIGALRM, SIG_IGN);
    meddle = install_handler;
    tick_in_guest(SIGALRM, true);
}

CASE(sent_signals_are_not_traps) {
    const int numbers[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, DEADLINE_SIGNAL};
    EACH(number, numbers) {
        SUCCEEDS(sigaction(*number, &ticking, NULL));
        tick_in_guest(*number, false);
    }
}

// Threads that change their masks and alternate stacks

static sem_t entered;

static void *interrupt_once_entered(void *sandbox) {
    wait_for(&entered);
    sleep_for(MILLISECOND);
    lfi_sandbox_interrupt(sandbox);
    return NULL;
}

static void *meddle_everywhere(UNUSED void *unused) {
    SANDBOX sandbox = fresh();
    for (int in_callback = 0; in_callback < 2; in_callback++) {
        for (int ending = 0; ending < 4; ending++) {
            OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_NANOSECONDS, 0));
            long recursion = guest_string(sandbox, "recursion");
            long announce = in_callback ? callback(sandbox, meddles, NULL) : 0;
            if (!in_callback)
                meddle();
            if (ending == 0) {
                TRAPS(TRY(sandbox, announce_and_trap, announce, recursion), STACK_OVERFLOW);
            } else if (ending == 1) {
                pthread_t thread = start_thread(interrupt_once_entered, sandbox);
                sem_post(&entered);
                REFUSED(TRY(sandbox, spin, announce), INTERRUPTED);
                join_thread(thread);
            } else {
                OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_NANOSECONDS, 2 * MILLISECOND));
                REFUSED(ending == 2 ? TRY(sandbox, spin, announce) : TRY(sandbox, block, announce),
                        TIMEOUT);
            }
            OK(lfi_sandbox_reset(sandbox));
        }
    }
    return NULL;
}

static void *meddle_and_tick(void *unused) {
    meddle();
    tick_in_guest(SIGALRM, false);
    meddle();
    tick_in_guest(SIGALRM, false);
    tick_in_guest(SIGALRM, true);
    return unused;
}

// On the first thread, and on one that meddles before its first call.
static void survive(void (*function)(void)) {
    meddle = function;
    sem_init(&entered, 0, 0);
    install_handler();
    meddle_everywhere(NULL);
    meddle_and_tick(NULL);
    join_thread(start_thread(meddle_and_tick, NULL));
}

#define SURVIVES(name)                                                                             \
    static void do_##name(void);                                                                   \
    CASE(name) {                                                                                   \
        survive(do_##name);                                                                        \
    }                                                                                              \
    static void do_##name(void)

static const sigset_t *all_but_ticks(void) {
    static _Thread_local sigset_t all;
    sigfillset(&all);
    sigdelset(&all, SIGALRM);
    return &all;
}

SURVIVES(pthread_sigmask_blocks_all) {
    EQUAL(pthread_sigmask(SIG_SETMASK, all_but_ticks(), NULL), 0);
}

SURVIVES(sigprocmask_blocks_all) {
    SUCCEEDS(sigprocmask(SIG_BLOCK, all_but_ticks(), NULL));
}

SURVIVES(older_functions_block) {
#pragma clang diagnostic push
#pragma clang diagnostic ignored "-Wdeprecated-declarations"
    static _Atomic int turn;
    switch (turn++ % 4) {
    case 0:
        sigblock(1 << (SIGSEGV - 1));
        break;
    case 1:
        sigsetmask(1 << (SIGSEGV - 1));
        break;
    case 2:
        sigset(SIGSEGV, SIG_HOLD);
        break;
    default:
        sighold(SIGSEGV);
    }
#pragma clang diagnostic pop
    // Each is tried at once, since the next could hide its effect.
    SANDBOX sandbox = fresh();
    TRAPS(TRY(sandbox, peek, 0), MEMORY);
}

SURVIVES(the_alternate_stack_is_disabled) {
    SUCCEEDS(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL));
}

// The previous one becomes unusable.
SURVIVES(the_alternate_stack_is_replaced) {
    static _Thread_local void *previous;
    void *stack = mmap(NULL, MIB, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    SUCCEEDS(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = MIB}, NULL));
    if (previous)
        SUCCEEDS(mprotect(previous, MIB, PROT_NONE));
    previous = stack;
}

// As small as the kernel allows, with nothing below. No signal can come until the guest runs.
CASE(the_alternate_stack_is_tiny) {
    SANDBOX sandbox = fresh();
    long recursion = guest_string(sandbox, "recursion");
    char *room = mmap(NULL, 2 * MIB, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    SUCCEEDS(mprotect(room + MIB, MIB, RW));
    stack_t stack = {.ss_sp = room + MIB, .ss_size = 2048};
    while (sigaltstack(&stack, NULL) != 0)
        CHECK((stack.ss_size += 1024) < MIB);
    TRAPS(TRY(sandbox, trap, recursion), STACK_OVERFLOW);
}

// Rust's library, for one, unmaps the stack that it is told of.
CASE(the_host_sees_only_its_own_alternate_stack) {
    SANDBOX sandbox = fresh();
    static char own[MIB];
    const stack_t stacks[] = {{.ss_flags = SS_DISABLE}, {.ss_sp = own, .ss_size = sizeof own}};
    for (int i = 1; i >= 0; i--) {
        stack_t found;
        SUCCEEDS(sigaltstack(&stacks[i], NULL));
        CALL(sandbox, next);
        SUCCEEDS(sigaltstack(NULL, &found));
        CHECK(found.ss_sp == stacks[i].ss_sp && found.ss_flags == stacks[i].ss_flags);
    }
}

static void *block_and_survive(void *unused) {
    SUCCEEDS(syscall(SYS_rt_sigprocmask, SIG_SETMASK, all_but_ticks(), NULL, 8));
    return meddle_everywhere(unused);
}

// As a mask that the process inherited is.
CASE(blocked_before_the_first_call) {
    meddle = do_pthread_sigmask_blocks_all;
    sem_init(&entered, 0, 0);
    block_and_survive(NULL);
    join_thread(start_thread(block_and_survive, NULL));
}

CASE(other_signals_stay_blocked) {
    SANDBOX sandbox = fresh();
    EQUAL(pthread_sigmask(SIG_SETMASK, all_but_ticks(), NULL), 0);
    TRAPS(TRY(sandbox, peek, 0), MEMORY);
    sigset_t mask;
    EQUAL(pthread_sigmask(SIG_BLOCK, NULL, &mask), 0);
    CHECK(sigismember(&mask, SIGTERM) && sigismember(&mask, SIGPIPE) &&
          !sigismember(&mask, SIGALRM));
    const int claimed[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP, DEADLINE_SIGNAL};
    EQUAL(pthread_sigmask(SIG_SETMASK, all_but_ticks(), NULL), 0);
    EQUAL(pthread_sigmask(SIG_BLOCK, NULL, &mask), 0);
    EACH(number, claimed)
        CHECK(!sigismember(&mask, *number));
}

static void make_a_call(void) {
    SANDBOX sandbox = fresh();
    CALL(sandbox, next);
}

// These restore a mask behind the back of pthread_sigmask.
CASE(a_jump_restores_a_mask) {
    static sigjmp_buf place;
    SANDBOX sandbox = fresh();
    EQUAL(pthread_sigmask(SIG_SETMASK, all_but_ticks(), NULL), 0);
    if (!sigsetjmp(place, 1)) {
        make_a_call();
        siglongjmp(place, 1);
    }
    TRAPS(TRY(sandbox, peek, 0), MEMORY);
}

CASE(a_context_restores_a_mask) {
    static ucontext_t place;
    static volatile bool has_jumped;
    SANDBOX sandbox = fresh();
    EQUAL(pthread_sigmask(SIG_SETMASK, all_but_ticks(), NULL), 0);
    SUCCEEDS(getcontext(&place));
    if (!has_jumped) {
        has_jumped = true;
        make_a_call();
        setcontext(&place);
    }
    TRAPS(TRY(sandbox, peek, 0), MEMORY);
}

// The host's own faults

static char *volatile bad_address;

static void exit_if_expected(UNUSED int number, siginfo_t *info, UNUSED void *context) {
    _exit(number == SIGSEGV && info->si_addr != bad_address ? 1 : HANDLED);
}

enum { NULL_STORE, STORE_TO_SLOT, STORE_TO_TEXT, JUMP_TO_NULL, ILLEGAL, WAYS };
static int way;
static bool has_handler;

__attribute__((no_sanitize("function"))) HOST_FUNCTION(faults) {
    if (way == STORE_TO_SLOT || way == STORE_TO_TEXT)
        bad_address = slot_base(sandbox) + (way == STORE_TO_SLOT ? WILD : TEXT);
    if (way == ILLEGAL)
        __builtin_trap();
    if (way == JUMP_TO_NULL)
        ((void (*)(void))bad_address)();
    *bad_address = 1;
    return NULL;
}

static void fault_in_callback(void) {
    struct sigaction action = {.sa_sigaction = exit_if_expected, .sa_flags = SA_SIGINFO};
    SUCCEEDS(sigaction(way == ILLEGAL ? TRAP_SIGNAL : SIGSEGV,
                       has_handler ? &action : &(struct sigaction){0}, NULL));
    SANDBOX sandbox = fresh();
    TRAPS(TRY(sandbox, peek, 0), MEMORY);
    OK(lfi_sandbox_reset(sandbox));
    CALL(sandbox, add, 0, 0);
    lfi_error_free(TRY(sandbox, apply, callback(sandbox, faults, NULL), 0));
}

CASE(a_fault_in_a_callback_is_the_hosts) {
    for (way = 0; way < WAYS; way++) {
        has_handler = true;
        EQUAL(status_of(fault_in_callback), HANDLED);
        has_handler = false;
        EQUAL(status_of(fault_in_callback), 128 + (way == ILLEGAL ? TRAP_SIGNAL : SIGSEGV));
    }
}

static void unprotect(UNUSED int number) {
    mprotect(bad_address, 1, RW); // NOLINT(bugprone-signal-handler,cert-msc54-cpp,cert-sig30-c)
}

// As a garbage collector does.
CASE(a_handler_repairs_a_fault_in_a_callback) {
    signal(SIGSEGV, unprotect);
    bad_address = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    SANDBOX sandbox = fresh();
    EQUAL(CALL(sandbox, apply, callback(sandbox, faults, NULL), 0), 1);
    EQUAL(*bad_address, 1);
    TRAPS(TRY(sandbox, peek, 0), MEMORY);
}
