// Signals and timers, and handlers that forge the frames that they return through.
#include "fuzz.h"

#include <sys/time.h>
#include <ucontext.h>

#define THEME SIGNALS

#ifndef SA_RESTORER
#define SA_RESTORER 0x04000000
#endif

struct action {
    long handler, flags, restorer, mask;
};

static long restorer;

// The frame runs on from the context, to the vector registers and the thread block's words.
static void forge(ucontext_t *context) {
    long *words = (long *)context;
    for (long count = 1 + below(3); count > 0; count--) {
        long *word = &words[below(ONE_OF(40, 64, 140))];
        *word = hostile(*word);
    }
}

static void on_signal(int number, siginfo_t *info, void *context) {
    bool is_fault =
        info->si_code > 0 && (number == SIGSEGV || number == SIGBUS || number == SIGILL ||
                              number == SIGFPE || number == SIGTRAP);
    if (is_fault) { // there is no going back
        map_arena();
        live(is_first ? 1000 : below(100));
    }
    if (ONE_IN(8))
        take_steps(below(4));
    if (dares(6))
        forge(context);
}

static void on_alarm(int number) {
    (void)number;
}

static void install(long number, void *handler, long flags) {
    PLAIN(rt_sigaction, number, (long)&(struct action){(long)handler, flags, restorer, 0}, 0, 8);
}

void install_handlers(bool is_for_all) {
    if (is_library)
        return;
    if (is_for_all) {
        struct action action = {0};
        signal(SIGALRM, on_alarm);
        PLAIN(rt_sigaction, SIGALRM, 0, (long)&action, 8);
        restorer = action.restorer;
    }
    for (long number = 1; number <= 64; number++)
        if (is_for_all || number == SIGSEGV || number == SIGBUS)
            install(number, on_signal, SA_SIGINFO | SA_RESTORER | SA_NODEFER);
    install(SIGALRM, on_alarm, SA_RESTORER);
    PLAIN(rt_sigprocmask, SIG_SETMASK, (long)&(long){0}, 0, 8);
}

STEP(rt_sigaction, 5) {
    long handler = dares(2) ? 0 : ONE_OF((long)on_signal, (long)on_signal, 1);
    long flags = SA_SIGINFO | SA_RESTORER | (dares(3) ? (long)SA_RESETHAND : 0) |
                 SOME_OF(SA_RESTART, SA_ONSTACK, SA_NODEFER, SA_NOCLDSTOP, SA_NOCLDWAIT);
    struct action action = {handler, flags, restorer, MAYBE(1L << below(13))};
    TRY(rt_sigaction, signal_number(), is_first ? (long)&action : place(&action, sizeof action),
        MAYBE(ROOM(struct action)), 8);
}

STEP(sigaltstack, 2) {
    static _Alignas(16) char stack[4 * UNIT];
    TRY(sigaltstack,
        MAYBE(PLACE(stack_t, .ss_sp = stack, .ss_flags = (int)ONE_OF(0, 0, SS_DISABLE, INT32_MIN),
                    .ss_size = dares(3) ? below(8192) : sizeof stack)),
        MAYBE(ROOM(stack_t)));
}

STEP(rt_sigreturn, 1) {
    if (dares(3))
        PLAIN(rt_sigreturn);
}

// Some other process.
STEP(stop_or_kill, 4) {
    long id = process();
    if (id > 1)
        PLAIN(kill, id, ONE_OF(SIGSTOP, SIGSTOP, SIGTSTP, SIGCONT, SIGCONT, SIGKILL));
}

static long information(void) {
    return PLACE(siginfo_t,
                 .si_code = (int)ONE_OF(SI_QUEUE, SI_QUEUE, SI_TIMER, SI_USER, SI_TKILL));
}

CALL(kill, 6, ONE_OF(0, -1, process(), process(), -process()), signal_number())
CALL(tkill, 2, process(), signal_number())
CALL(tgkill, 2, ONE_IN(2) ? PLAIN(getpid) : process(), process(), signal_number())
CALL(rt_sigqueueinfo, 3, process(), signal_number(), information())
CALL(rt_tgsigqueueinfo, 2, PLAIN(getpid), process(), signal_number(), information())
CALL(rt_sigprocmask, 4, below(3), MAYBE(signal_set()), MAYBE(ROOM(long)), 8)
CALL(rt_sigpending, 1, ROOM(long), 8)
WAITING_CALL(rt_sigsuspend, 1, signal_set(), 8)

STEP(rt_sigtimedwait, 3) {
    long set = signal_set();
    if (ONE_IN(2)) {
        PLAIN(rt_sigprocmask, SIG_BLOCK, set, 0, 8);
        PLAIN(kill, PLAIN(getpid), signal_number());
    }
    WAIT(rt_sigtimedwait, set, MAYBE(ROOM(siginfo_t)), timeout(), 8);
}

// A period stays long, or handlers would leave no time for anything else.
static long timer_setting(void) {
    struct timespec period = dares(4) ? short_time() : (struct timespec){0, MAYBE(3 * MILLISECOND)};
    return PLACE(struct itimerspec, period, short_time());
}

STEP(timer_create, 2) {
    struct {
        long value;
        int number, how, thread, padding[11];
    } event = {7,
               (int)signal_number(),
               (int)ONE_OF(SIGEV_SIGNAL, SIGEV_NONE, SIGEV_THREAD_ID),
               (int)process(),
               {0}};
    TRY(timer_create, clock_id(), ONE_IN(4) ? 0 : place(&event, sizeof event), ROOM(int));
}

CALL(timer_settime, 3, below(3), below(2), timer_setting(), MAYBE(ROOM(struct itimerspec)))
CALL(timer_gettime, 1, below(3), ROOM(struct itimerspec))
CALL(timer_getoverrun, 1, below(3))
CALL(timer_delete, 1, below(3))
CALL(timerfd_settime, 2, descriptor(TIMER), below(4), timer_setting(), MAYBE(room(32)))
CALL(timerfd_gettime, 1, descriptor(TIMER), ROOM(struct itimerspec))
CALL(setitimer, 1, MAYBE(below(3)), PLACE(struct itimerval, .it_value.tv_usec = below(100)),
     MAYBE(ROOM(struct itimerval)))
CALL(getitimer, 1, MAYBE(below(3)), ROOM(struct itimerval))

#ifdef __x86_64__
CALL(alarm, 1, below(3))
WAITING_CALL(pause, 1)
#endif
