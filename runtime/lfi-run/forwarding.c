#include "forwarding.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
#include <time.h>
#include <unistd.h>

#include "report.h"

// A handler cannot tell a kill of the process from one of its group. So those that are meant for a
// whole job go to the foreground whoever sent them, and the rest to the first process.
static const struct route {
    int number;
    lfi_recipient recipient;
} routes[] = {
    {SIGINT, LFI_FOREGROUND},     {SIGQUIT, LFI_FOREGROUND},    {SIGTSTP, LFI_FOREGROUND},
    {SIGCONT, LFI_FOREGROUND},    {SIGWINCH, LFI_FOREGROUND},   {SIGHUP, LFI_FIRST_PROCESS},
    {SIGTERM, LFI_FIRST_PROCESS}, {SIGUSR1, LFI_FIRST_PROCESS}, {SIGUSR2, LFI_FIRST_PROCESS},
    {SIGALRM, LFI_FIRST_PROCESS}, {SIGXCPU, LFI_FIRST_PROCESS}, {SIGPWR, LFI_FIRST_PROCESS},
};
enum { ROUTE_COUNT = sizeof routes / sizeof *routes };

static lfi_sandbox *guest;
static lfi_recipient recipients[NSIG]; // 0 for a signal that is left alone
static _Atomic bool was_forwarded[NSIG];
static bool has_timeout;

// Stops -------------------------------------------------------------------------------------------

// In the background, a guest that uses the terminal makes Linux stop lfi-run, and with it the
// thread that keeps the timeout. Only the kernel can then end the stop.
static void continue_after(uint64_t timeout) {
    enum { SECOND = 1000000000, PERIOD = SECOND / 20 };
    // It is a period late, so that a run that is not stopped has ended by then.
    uint64_t fraction = timeout % SECOND + PERIOD;
    struct itimerspec times = {
        .it_value = {(time_t)(timeout / SECOND + fraction / SECOND), (long)(fraction % SECOND)},
        .it_interval.tv_nsec = PERIOD};
    struct sigevent event = {.sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGCONT};
    timer_t timer;
    if (timer_create(CLOCK_MONOTONIC, &event, &timer) == 0) // most runs can do without
        timer_settime(timer, 0, &times, NULL);
}

static void set_terminal_stops(void (*handler)(int)) {
    sigaction(SIGTTIN, &(struct sigaction){.sa_handler = handler}, NULL);
    sigaction(SIGTTOU, &(struct sigaction){.sa_handler = handler}, NULL);
}

// The guest's call starts again, until the timeout ends it. An ignored signal would make it fail.
static void only_interrupt(int number) {
    (void)number;
}

// Forwarding --------------------------------------------------------------------------------------

static void forward(int number, siginfo_t *info, void *context) {
    (void)context;
    int saved_errno = errno;
    if (number == SIGCONT && info->si_code == SI_TIMER) {
        set_terminal_stops(only_interrupt);
        errno = saved_errno;
        return;
    }
    was_forwarded[number] = true;
    // A terminal that hangs up tells both a shell and the job that it is running.
    if (number == SIGHUP && info->si_code == SI_KERNEL)
        lfi_sandbox_signal(guest, LFI_FOREGROUND, number);
    lfi_sandbox_signal(guest, recipients[number], number);
    errno = saved_errno;
}

void forwarding_start(lfi_sandbox *sandbox, uint64_t timeout) {
    guest = sandbox;
    struct sigaction action = {.sa_sigaction = forward, .sa_flags = SA_SIGINFO}, inherited;
    sigset_t mask;
    for (const struct route *route = routes; route < routes + ROUTE_COUNT; route++)
        sigaddset(&action.sa_mask, route->number);
    sigprocmask(SIG_BLOCK, &action.sa_mask, &mask); // an ignored one has the handler for a moment
    for (const struct route *route = routes; route < routes + ROUTE_COUNT; route++) {
        if (sigaction(route->number, &action, &inherited) != 0)
            continue;
        if (inherited.sa_handler == SIG_IGN && route->number != SIGCONT)
            signal(route->number, SIG_IGN);
        else
            recipients[route->number] = route->recipient;
    }
    sigdelset(&mask, SIGCONT); // it continues a process even when ignored or blocked
    sigprocmask(SIG_SETMASK, &mask, NULL);
    has_timeout = timeout > 0;
    if (has_timeout)
        continue_after(timeout);
}

void forwarding_finish(int fatal_signal) {
    for (int number = 1; number < NSIG; number++)
        if (recipients[number])
            signal(number, SIG_DFL);
    if (has_timeout)
        set_terminal_stops(SIG_IGN); // the final report is written even with `stty tostop`
    if (fatal_signal <= 0 || fatal_signal >= NSIG || !was_forwarded[fatal_signal])
        return;
    prctl(PR_SET_DUMPABLE, 0); // a core of lfi-run would say nothing of the guest
    raise(fatal_signal);
    _exit(STATUS_SIGNAL_BASE + fatal_signal); // the first process of a container survives that
}
