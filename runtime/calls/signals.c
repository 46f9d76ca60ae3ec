// A guest can ignore, block and raise its own signals. It cannot handle one.
#include "calls/calls.h"
#include "host_signals.h"
#include "signal_chain.h"

enum { LAST_SIGNAL = 64, DEFAULT_ACTION = 0, IGNORE_ACTION = 1 };

#define SIGNAL_BIT(number) (UINT64_C(1) << ((number) - 1))
#define UNCATCHABLE (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))
#define HARMLESS                                                                                   \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))
#define STOPPING                                                                                   \
    (SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))

struct guest_sigaction {
    uint64_t handler;
    uint64_t flags;
    uint64_t restorer;
    uint64_t mask;
};

static void deliver_pending(lfi_sandbox *sandbox) {
    struct guest_signals *signals = &sandbox->signals;
    signals->pending &= ~(signals->ignored | HARMLESS);
    uint64_t ready = signals->pending & ~signals->blocked;
    if (ready)
        sandbox_end(sandbox, ENDED_BY_SIGNAL, __builtin_ctzll(ready) + 1);
}

static void raise_in_guest(lfi_sandbox *sandbox, int number) {
    sandbox->signals.pending |= SIGNAL_BIT(number);
    deliver_pending(sandbox);
}

// A program has them blocked for its whole run. A call into a library cannot afford that.
void begin_write(const lfi_sandbox *sandbox, sigset_t *mask) {
    if (is_library(sandbox->module))
        host_signals_block_write_signals(mask);
}

void end_write(lfi_sandbox *sandbox, const sigset_t *mask, bool fell_short) {
    int number = fell_short ? host_signals_take_write_signal() : 0;
    if (is_library(sandbox->module))
        real_sigmask(SIG_SETMASK, mask, NULL);
    if (number)
        raise_in_guest(sandbox, number);
}

DEFINE_CALL(rt_sigaction) {
    int number = arg[0].integer;
    if (number < 1 || number > LAST_SIGNAL || arg[3].word != sizeof(uint64_t))
        return -EINVAL;
    uint64_t bit = SIGNAL_BIT(number), *ignored = &sandbox->signals.ignored;
    struct guest_sigaction action,
        previous = {.handler = *ignored & bit ? IGNORE_ACTION : DEFAULT_ACTION};
    if (arg[1].word) {
        if (guest_read(sandbox, &action, arg[1].pointer, sizeof action) != 0)
            return -EFAULT;
        if (bit & UNCATCHABLE)
            return -EINVAL;
        if (action.handler != DEFAULT_ACTION && action.handler != IGNORE_ACTION)
            return -ENOSYS;
        *ignored = action.handler == IGNORE_ACTION ? *ignored | bit : *ignored & ~bit;
        deliver_pending(sandbox);
    }
    return guest_write_optional(sandbox, arg[2].pointer, &previous, sizeof previous);
}

DEFINE_CALL(rt_sigprocmask) {
    if (arg[3].word != sizeof(uint64_t))
        return -EINVAL;
    uint64_t previous = sandbox->signals.blocked, set;
    if (arg[1].word) {
        if (guest_read(sandbox, &set, arg[1].pointer, sizeof set) != 0)
            return -EFAULT;
        if (arg[0].integer == SIG_BLOCK)
            set |= previous;
        else if (arg[0].integer == SIG_UNBLOCK)
            set = previous & ~set;
        else if (arg[0].integer != SIG_SETMASK)
            return -EINVAL;
        sandbox->signals.blocked = set & ~UNCATCHABLE;
        deliver_pending(sandbox);
    }
    return guest_write_optional(sandbox, arg[2].pointer, &previous, sizeof previous);
}

static long send(lfi_sandbox *sandbox, bool is_to_self, int number) {
    if (number < 0 || number > LAST_SIGNAL)
        return -EINVAL;
    if (!is_to_self)
        return -ESRCH;
    if (number == 0)
        return 0;
    if (SIGNAL_BIT(number) & STOPPING)
        return -ENOSYS;
    raise_in_guest(sandbox, number);
    return 0;
}

DEFINE_CALL(kill) {
    return send(sandbox, arg[0].integer == GUEST_PID || arg[0].integer == 0, arg[1].integer);
}

DEFINE_CALL(tkill) {
    return send(sandbox, arg[0].integer == GUEST_PID, arg[1].integer);
}

DEFINE_CALL(tgkill) {
    return send(sandbox, arg[0].integer == GUEST_PID && arg[1].integer == GUEST_PID,
                arg[2].integer);
}
