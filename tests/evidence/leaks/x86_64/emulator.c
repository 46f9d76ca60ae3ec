// Debian 12's QEMU starts a handler with its stack misaligned, and with the direction flag as it
// was. Under QEMU, this stands in front of each handler, and puts both right as Linux would.
#include "../host/host.h"

static void (*handlers[NSIG])(int, siginfo_t *, void *);

__attribute__((force_align_arg_pointer)) static void enter(int number, siginfo_t *info,
                                                           void *context) {
    __asm__ volatile("cld");
    handlers[number](number, info, context);
}

__typeof__(sigaction) __real___sigaction;

// It is by this name that liblfi reaches the C library's sigaction.
int __wrap___sigaction(int number, const struct sigaction *action, struct sigaction *previous) {
    if (!action || !(action->sa_flags & SA_SIGINFO) || !setting("EMULATED", false))
        return __real___sigaction(number, action, previous);
    struct sigaction instead = *action;
    handlers[number] = action->sa_sigaction;
    instead.sa_sigaction = enter;
    return __real___sigaction(number, &instead, previous);
}
