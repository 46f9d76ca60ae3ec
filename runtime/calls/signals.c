// What a guest does about its own signals.
#include "calls/calls.h"
#include "process/handlers.h"

static int read_set(const struct task *task, lfi_ptr address, uint64_t size, uint64_t *set) {
    return size == sizeof *set ? guest_read(task, set, address, sizeof *set) : -EINVAL;
}

DEFINE_CALL(rt_sigaction) {
    int number = arg[0].integer;
    if (number < 1 || number > LAST_SIGNAL || arg[3].word != sizeof(uint64_t))
        return -EINVAL;
    struct signal_action action, previous = signals_action(task->process, number);
    if (arg[1].word) {
        if (guest_read(task, &action, arg[1].pointer, sizeof action) != 0)
            return -EFAULT;
        if (SIGNAL_BIT(number) & UNCATCHABLE)
            return -EINVAL;
        if (action.handler > IGNORE_ACTION && !task->sandbox->system)
            return -ENOSYS;
        if (!signals_set_action(task->process, number, action))
            return -ENOMEM;
    }
    return guest_write_optional(task, arg[2].pointer, &previous, sizeof previous);
}

DEFINE_CALL(rt_sigprocmask) {
    uint64_t previous = task->signals.blocked, set;
    if (arg[3].word != sizeof set)
        return -EINVAL;
    if (arg[1].word) {
        if (guest_read(task, &set, arg[1].pointer, sizeof set) != 0)
            return -EFAULT;
        if (arg[0].integer == SIG_BLOCK)
            set |= previous;
        else if (arg[0].integer == SIG_UNBLOCK)
            set = previous & ~set;
        else if (arg[0].integer != SIG_SETMASK)
            return -EINVAL;
        signals_set_blocked(task, set);
    }
    return guest_write_optional(task, arg[2].pointer, &previous, sizeof previous);
}

DEFINE_CALL(rt_sigpending) {
    uint64_t set =
        (task->signals.pending.set | task->process->signals.pending.set) & task->signals.blocked;
    return arg[1].word > sizeof set ? -EINVAL
                                    : guest_write(task, arg[0].pointer, &set, arg[1].word);
}

DEFINE_CALL(rt_sigsuspend) {
    if (!task->signals.has_call_mask) {
        uint64_t set;
        int error = read_set(task, arg[0].pointer, arg[1].word, &set);
        if (error)
            return error;
        signals_use_call_mask(task, set);
    }
    task->call.never_restarts = true;
    return task_wait(task, NULL);
}

static void stop_awaiting(struct task *task) {
    task->signals.awaited = 0;
    signals_pass_on(task);
}

DEFINE_CALL(rt_sigtimedwait) {
    uint64_t set;
    int error = read_set(task, arg[0].pointer, arg[3].word, &set);
    if (!error && arg[2].word)
        error = call_read_deadline(task, arg[2].pointer, CLOCK_MONOTONIC, false);
    if (error)
        return error;
    task->signals.awaited = set & ~UNCATCHABLE;
    task->call.clean_up = stop_awaiting;
    task->call.never_restarts = true;
    siginfo_t info;
    if (!signals_take(task, task->signals.awaited, &info))
        return call_has_timed_out(task) ? -EAGAIN : task_wait(task, NULL);
    error = guest_write_optional(task, arg[1].pointer, &info, sizeof info);
    return error ? error : info.si_signo;
}

DEFINE_CALL(rt_sigreturn) {
    handler_leave(task);
    return CALL_SETS_REGISTERS;
}

DEFINE_CALL(sigaltstack) {
    struct signal_stack stack, previous = handler_stack(task);
    int error = arg[0].word ? guest_read(task, &stack, arg[0].pointer, sizeof stack) : 0;
    if (!error && arg[0].word)
        error = handler_set_stack(task, stack);
    return error ? error : guest_write_optional(task, arg[1].pointer, &previous, sizeof previous);
}
