// Sending signals. Every id is the sandbox's own, so none can reach a process of the host's.
#include "calls/calls.h"

// Nothing could continue a library.
static int check_number(const struct task *task, int number) {
    if (number < 0 || number > LAST_SIGNAL)
        return -EINVAL;
    return number && (SIGNAL_BIT(number) & STOPPING) && !task->sandbox->system ? -ENOSYS : 0;
}

static long send_to_process(struct task *task, int id, const siginfo_t *info) {
    struct process *process = process_find(task->sandbox, id);
    const struct task *thread = process ? NULL : task_find(task->sandbox, id);
    if (!process && !thread)
        return -ESRCH;
    return info->si_signo ? signal_send_to_process(process ? process : thread->process, info) : 0;
}

// `process` is 0 for any.
static long send_to_thread(struct task *task, int process, int id, const siginfo_t *info) {
    struct task *target = task_find(task->sandbox, id);
    if (id <= 0)
        return -EINVAL;
    if (!target || (process && target->process->id != process))
        return -ESRCH;
    return info->si_signo ? signal_send_to_task(target, info) : 0;
}

// As on Linux, -1 is all but the first and the caller. That leaves no way to name group 1 but 0.
static long send_to_many(struct task *task, int id, const siginfo_t *info) {
    long result = -ESRCH;
    int group = id ? -id : task->process->group;
    for (struct process *process = &task->sandbox->process; process; process = process->next) {
        if (id == -1 ? process->id == FIRST_PROCESS_ID || process == task->process
                     : process->group != group)
            continue;
        result = 0;
        if (info->si_signo)
            signal_send_to_process(process, info);
    }
    return result;
}

DEFINE_CALL(kill) {
    int id = arg[0].integer, error = check_number(task, arg[1].integer);
    if (error || id == INT32_MIN)
        return error ? error : -ESRCH;
    siginfo_t info = signal_info(arg[1].integer, SI_USER, task->process);
    return (id > 0 ? send_to_process : send_to_many)(task, id, &info);
}

static long kill_thread(struct task *task, int process, int id, int number) {
    siginfo_t info = signal_info(number, SI_TKILL, task->process);
    int error = check_number(task, number);
    return error ? error : send_to_thread(task, process, id, &info);
}

DEFINE_CALL(tkill) {
    return kill_thread(task, 0, arg[0].integer, arg[1].integer);
}

DEFINE_CALL(tgkill) {
    return arg[0].integer > 0 ? kill_thread(task, arg[0].integer, arg[1].integer, arg[2].integer)
                              : -EINVAL;
}

// Only to itself may a thread pretend to be kill, or the runtime.
static int read_info(struct task *task, int target, const call_argument *arg, siginfo_t *info) {
    int error = guest_read(task, info, arg[1].pointer, sizeof *info);
    info->si_signo = arg[0].integer;
    if (!error && (info->si_code >= 0 || info->si_code == SI_TKILL) && target != task->id)
        return -EPERM;
    return error ? error : check_number(task, info->si_signo);
}

DEFINE_CALL(rt_sigqueueinfo) {
    siginfo_t info;
    int error = read_info(task, arg[0].integer, &arg[1], &info);
    return error ? error : send_to_process(task, arg[0].integer, &info);
}

DEFINE_CALL(rt_tgsigqueueinfo) {
    siginfo_t info;
    int error = arg[0].integer > 0 ? read_info(task, arg[1].integer, &arg[2], &info) : -EINVAL;
    return error ? error : send_to_thread(task, arg[0].integer, arg[1].integer, &info);
}
