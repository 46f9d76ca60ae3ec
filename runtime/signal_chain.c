#include "signal_chain.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include "arch.h"

// The C library's own sigaction, under its other name.
int real_sigaction(int number, const struct sigaction *action,
                   struct sigaction *previous) __asm__("__sigaction");

int real_sigmask(int how, const sigset_t *set, sigset_t *previous) {
    return syscall(SYS_rt_sigprocmask, how, set, previous, sizeof(uint64_t)) == 0 ? 0 : errno;
}

// Handlers take the lock too, so it is held only with every signal blocked. It holds the owner's
// process id, so that a child can tell a lock that was taken when its parent forked.
static _Atomic pid_t lock_owner;
static bool is_claimed[NSIG];
static struct sigaction host_actions[NSIG];

static sigset_t lock(void) {
    sigset_t all, previous = {0};
    sigfillset(&all);
    real_sigmask(SIG_SETMASK, &all, &previous);
    pid_t self = getpid();
    while (atomic_exchange(&lock_owner, self) == self)
        sched_yield();
    return previous;
}

static void unlock(const sigset_t *mask) {
    lock_owner = 0;
    real_sigmask(SIG_SETMASK, mask, NULL);
}

static bool has_handler(const struct sigaction *action) {
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

// The host's handlers that run behind a wrapper. An entry is never cleared, since a signal may be
// on its way, and a child of vfork that resets its handlers shares this memory.
static struct wrapped {
    void (*_Atomic plain)(int);
    void (*_Atomic with_info)(int, siginfo_t *, void *);
} wrapped[NSIG];

static void wrap_plain(int number) {
    arch_signal_use_host_modes();
    wrapped[number].plain(number);
}

static void wrap_with_info(int number, siginfo_t *info, void *context) {
    arch_signal_use_host_modes();
    wrapped[number].with_info(number, info, context);
}

static void wrap(int number, struct sigaction *action) {
    if (!ARCH_HANDLERS_INHERIT_MODES || !has_handler(action) || action->sa_handler == wrap_plain ||
        action->sa_sigaction == wrap_with_info)
        return;
    if (action->sa_flags & SA_SIGINFO) {
        wrapped[number].with_info = action->sa_sigaction;
        action->sa_sigaction = wrap_with_info;
    } else {
        wrapped[number].plain = action->sa_handler;
        action->sa_handler = wrap_plain;
    }
}

static void unwrap(const struct wrapped *handlers, struct sigaction *action) {
    if (action->sa_handler == wrap_plain)
        action->sa_handler = handlers->plain;
    else if (action->sa_sigaction == wrap_with_info)
        action->sa_sigaction = handlers->with_info;
}

void signal_chain_adopt_handlers(void) {
    sigset_t mask = lock();
    for (int number = 1; number < NSIG; number++) {
        struct sigaction found;
        if (real_sigaction(number, NULL, &found) != 0 || !has_handler(&found))
            continue;
        struct sigaction action = found;
        action.sa_flags |= SA_ONSTACK;
        // One that displaced a wrapper may call it in turn, and so would call itself if wrapped.
        if (!is_claimed[number] && !wrapped[number].plain && !wrapped[number].with_info)
            wrap(number, &action);
        if (action.sa_flags != found.sa_flags || action.sa_handler != found.sa_handler)
            real_sigaction(number, &action, NULL);
    }
    unlock(&mask);
}

bool signal_chain_claim(int number, const struct sigaction *action) {
    sigset_t mask = lock();
    if (!is_claimed[number]) {
        is_claimed[number] = real_sigaction(number, action, &host_actions[number]) == 0;
        unwrap(&wrapped[number], &host_actions[number]);
    }
    bool claimed = is_claimed[number];
    unlock(&mask);
    return claimed;
}

void signal_chain_pass_on(int number, siginfo_t *info, void *context) {
    sigset_t mask = lock();
    struct sigaction action = host_actions[number];
    if (action.sa_flags & SA_RESETHAND)
        host_actions[number] = (struct sigaction){.sa_handler = SIG_DFL};
    unlock(&mask);

    if (has_handler(&action)) {
        sigorset(&mask, &((ucontext_t *)context)->uc_sigmask, &action.sa_mask);
        if (!(action.sa_flags & SA_NODEFER))
            sigaddset(&mask, number);
        real_sigmask(SIG_SETMASK, &mask, NULL);
        arch_signal_use_host_modes();
        if (action.sa_flags & SA_SIGINFO)
            action.sa_sigaction(number, info, context);
        else
            action.sa_handler(number);
        return;
    }
    bool is_fault = info->si_code > 0;
    if (action.sa_handler == SIG_IGN && !is_fault)
        return;
    // Every claimed signal is fatal by default. A faulting instruction runs again, so that the core
    // dump shows the true fault. Nothing else would come back by itself.
    real_sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
    if (!is_fault || number == SIGTRAP)
        raise(number);
}

static _Thread_local bool was_reached __attribute__((tls_model("initial-exec")));

// Another library may stand in front, so long as it passes calls on.
bool signal_chain_is_in_effect(void) {
    static atomic_bool is_known;
    if (is_known || !getauxval(AT_BASE)) // a static program has no other sigaction
        return true;
    void *program = dlopen(NULL, RTLD_LAZY);
    __typeof__(sigaction) *first = program ? dlsym(program, "sigaction") : NULL;
    was_reached = false;
    if (first)
        first(SIGUSR1, NULL, &(struct sigaction){0});
    if (program)
        dlclose(program);
    return is_known = was_reached;
}

// Replacements for the C library's functions ------------------------------------------------------

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)

int sigaction(int number, const struct sigaction *action, struct sigaction *previous) {
    if (number <= 0 || number >= NSIG) {
        errno = EINVAL;
        return -1;
    }
    was_reached = true;
    struct sigaction wanted, found;
    if (action) {
        wanted = *action;
        wanted.sa_flags |= has_handler(action) ? SA_ONSTACK : 0;
    }
    int result = 0;
    sigset_t mask = lock();
    if (is_claimed[number]) {
        found = host_actions[number];
        if (action)
            host_actions[number] = wanted;
    } else {
        struct wrapped before = {wrapped[number].plain, wrapped[number].with_info};
        if (action)
            wrap(number, &wanted);
        result = real_sigaction(number, action ? &wanted : NULL, &found);
        if (result == 0)
            unwrap(&before, &found);
    }
    unlock(&mask);
    if (result == 0 && previous)
        *previous = found;
    return result;
}

static sighandler_t set_handler(int number, sighandler_t handler, int flags) {
    if (handler == SIG_ERR) {
        errno = EINVAL;
        return SIG_ERR;
    }
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags}, previous;
    return sigaction(number, &action, &previous) == 0 ? previous.sa_handler : SIG_ERR;
}

sighandler_t signal(int number, sighandler_t handler) {
    return set_handler(number, handler, SA_RESTART);
}

sighandler_t sysv_signal(int number, sighandler_t handler) {
    return set_handler(number, handler, (int)(SA_RESETHAND | SA_NODEFER));
}

sighandler_t sigset(int number, sighandler_t handler) {
    sigset_t only, was_blocked;
    struct sigaction action = {.sa_handler = handler}, previous;
    sigemptyset(&only);
    if (sigaddset(&only, number) != 0 ||
        sigaction(number, handler == SIG_HOLD ? NULL : &action, &previous) != 0)
        return SIG_ERR;
    pthread_sigmask(handler == SIG_HOLD ? SIG_BLOCK : SIG_UNBLOCK, &only, &was_blocked);
    return sigismember(&was_blocked, number) ? SIG_HOLD : previous.sa_handler;
}

sighandler_t bsd_signal(int number, sighandler_t handler) __attribute__((alias("signal")));
sighandler_t ssignal(int number, sighandler_t handler) __attribute__((alias("signal")));
// What signal() means to a host built as strict ISO C.
sighandler_t __sysv_signal(int number, sighandler_t handler) __attribute__((alias("sysv_signal")));

// NOLINTEND(readability-inconsistent-declaration-parameter-name)
