#include "forwarding.h"

#include <errno.h>
#include <signal.h>
#include <stdbool.h>
#include <sys/prctl.h>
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

static void forward(int number, siginfo_t *info, void *context) {
    (void)context;
    int saved_errno = errno;
    was_forwarded[number] = true;
    // A terminal that hangs up tells both a shell and the job that it is running.
    if (number == SIGHUP && info->si_code == SI_KERNEL)
        lfi_sandbox_signal(guest, LFI_FOREGROUND, number);
    lfi_sandbox_signal(guest, recipients[number], number);
    errno = saved_errno;
}

void forwarding_start(lfi_sandbox *sandbox) {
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
}

void forwarding_finish(int fatal_signal) {
    for (int number = 1; number < NSIG; number++)
        if (recipients[number])
            signal(number, SIG_DFL);
    if (fatal_signal <= 0 || fatal_signal >= NSIG || !was_forwarded[fatal_signal])
        return;
    prctl(PR_SET_DUMPABLE, 0); // a core of lfi-run would say nothing of the guest
    raise(fatal_signal);
    _exit(STATUS_SIGNAL_BASE + fatal_signal); // the first process of a container survives that
}
