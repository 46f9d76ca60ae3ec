// A program's handlers and timers. Each handler reports with its frame on the stack.
#include "guest.h"

#include <sys/time.h>
#include <time.h>
#include <ucontext.h>

enum { HAS_RESTORER = 0x4000000, ALTERNATE_STACK_SIZE = 128 * KIB, MILLISECOND = 1000 };

static const char *occasion = "handler";
static int pipe_ends[2];

void set_handler(int number, void (*function)(void), long flags) {
    PLAIN(rt_sigaction, number,
          LONGS((long)function, flags | SA_SIGINFO | HAS_RESTORER, (long)restorer, 0), 0,
          sizeof(long));
}

void on_signal(uint64_t dump, int number, ucontext_t *context) {
    report(occasion, dump, AN_EVENT, 0);
    spinning = 0;
    if (number == SIGALRM)
        PLAIN(write, pipe_ends[1], "", 1);
    if (number == SIGSEGV || number == SIGILL) {
#ifdef __x86_64__
        context->uc_mcontext.gregs[REG_RIP] = (long)end_of_ordeal;
#else
        context->uc_mcontext.pc = (long)end_of_ordeal;
#endif
    }
}

static void handle(const char *label, long number, const long arguments[6]) {
    occasion = label;
    ordeal(number, arguments);
    report("rt_sigreturn", last_dump, A_CALL, 0);
}

static void set_alarm(long period, long first) {
    PLAIN(setitimer, ITIMER_REAL, LONGS(0, period, 0, first));
}

static void take_signals(void) {
    set_handler(SIGUSR1, handler, SA_ONSTACK);
    set_handler(SIGSEGV, handler, 0);
    set_handler(SIGILL, handler, 0);
    set_handler(SIGALRM, handler, SA_RESTART);
    PLAIN(pipe2, pipe_ends);
    for (is_messy = 0; is_messy < 2; is_messy++) {
        handle("handler of a sent signal", SYS_kill, ARGUMENTS(1, SIGUSR1));
        handle("handler of a bad load", BY_BAD_LOAD, ARGUMENTS(0xe0000000));
        handle("handler of a bad instruction", BY_BAD_INSTRUCTION, ARGUMENTS());
        set_alarm(0, 2 * MILLISECOND);
        handle("handler in a call that restarts", SYS_read, ARGUMENTS(pipe_ends[0], out, 1));
    }
    long stack = PLAIN(mmap, 0, ALTERNATE_STACK_SIZE, RW, ANONYMOUS, -1);
    CALL(sigaltstack, LONGS(stack, 0, ALTERNATE_STACK_SIZE), out);
    CALL(sigaltstack, 0, out);
    handle("handler on an alternate stack", SYS_kill, ARGUMENTS(1, SIGUSR1));
    CALL(rt_sigaction, SIGUSR1, 0, out, sizeof(long));
}

static void do_nothing(void) {
}

static void interrupt(const char *name, long number, const long arguments[6]) {
    set_alarm(2 * MILLISECOND, 2 * MILLISECOND);
    long result = ordeal(number, arguments);
    set_alarm(0, 0);
    report_call(name, result, EINTR);
}

static void interrupt_calls(void) {
    set_handler(SIGALRM, do_nothing, 0);
    interrupt("rt_sigsuspend", SYS_rt_sigsuspend, ARGUMENTS(LONGS(0), sizeof(long)));
    interrupt("nanosleep", SYS_nanosleep, ARGUMENTS(LONGS(1000, 0), out));
#ifdef __x86_64__
    interrupt("pause", SYS_pause, ARGUMENTS());
#endif
}

static void use_timers(void) {
    long *set = LONGS(1L << (SIGALRM - 1));
    PLAIN(rt_sigprocmask, SIG_BLOCK, set, 0, sizeof(long));
    CALL(setitimer, ITIMER_REAL, LONGS(0, 0, 1000, 0), out);
    CALL(getitimer, ITIMER_REAL, out);
#ifdef __x86_64__
    CALL(alarm, 0);
#endif
    // With no event given, the runtime makes up the signal's value.
    static int timer;
    CALL(timer_create, CLOCK_MONOTONIC, 0, &timer);
    CALL(timer_settime, timer, 0, LONGS(1000, 0, 0, 1), out);
    CALL(rt_sigtimedwait, set, out, 0, sizeof(long));
    CALL(timer_gettime, timer, out);
    CALL(timer_getoverrun, timer);
    CALL(timer_delete, timer);
}

void use_signals(void) {
    take_signals();
    interrupt_calls();
    use_timers();
}
