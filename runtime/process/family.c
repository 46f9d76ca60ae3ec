#include "process/family.h"

#include <sys/wait.h>

#include "calls/calls.h"
#include "process/life.h"
#include "process/scheduler.h"

struct process *process_in_group(lfi_sandbox *sandbox, int group) {
    struct process *process = &sandbox->process;
    while (process && process->group != group)
        process = process->next;
    return process;
}

// The host stands in for the first process's parent, once it has asked for a stop.
static bool ties_group_to_session(const struct process *process) {
    const struct process *parent = process->parent;
    const struct system *system = process->sandbox->system;
    if (process == &process->sandbox->process)
        return system && system->host_wants_stop;
    return parent && !list_is_empty(&process->tasks) && parent->group != process->group &&
           parent->session == process->session;
}

bool group_is_orphaned(lfi_sandbox *sandbox, int group) {
    for (const struct process *process = &sandbox->process; process; process = process->next)
        if (process->group == group && ties_group_to_session(process))
            return false;
    return true;
}

siginfo_t process_news(struct process *process) {
    int status = process->status, code = CLD_KILLED, detail = WTERMSIG(status);
    if (WIFEXITED(status) || WIFSTOPPED(status)) {
        code = WIFEXITED(status) ? CLD_EXITED : CLD_STOPPED;
        detail = WEXITSTATUS(status);
    } else if (WIFCONTINUED(status)) {
        code = CLD_CONTINUED;
        detail = SIGCONT;
    }
    siginfo_t info = signal_info(SIGCHLD, code, process);
    info.si_status = detail;
    info.si_utime =
        process->time_of_ended_tasks / (NANOSECONDS_PER_SECOND / CLOCK_TICKS_PER_SECOND);
    return info;
}

static void tell_parent(struct process *process, int number) {
    struct process *parent = process->parent;
    process->has_news = true;
    if (!parent)
        return;
    bool is_end = list_is_empty(&process->tasks);
    if (number && (is_end || !(signals_action(parent, SIGCHLD).flags & SA_NOCLDSTOP))) {
        siginfo_t info = process_news(process);
        info.si_signo = number;
        signal_send_to_process(parent, &info);
    }
    wait_queue_wake(&parent->changes);
}

// Stopping ----------------------------------------------------------------------------------------

void process_stop(struct process *process, int number) {
    process->is_stopped = process->is_stop_unreported = true;
    process->has_news = false;
    process->status = W_STOPCODE(number);
    FOR_EACH (struct task, task, &process->tasks, in_process) {
        task->needs_attention = true;
        if (task->state == TASK_RUNNING)
            task_wake(task);
    }
    process_report_stop(process);
}

// As a shell's job would. If the host's own group is orphaned, Linux ignores this too.
void process_stop_host_too(struct process *process) {
    lfi_sandbox *sandbox = process->sandbox;
    if (process != &sandbox->process || !process->is_stopped || process->is_stop_unreported ||
        !sandbox->system->host_wants_stop || !sandbox->terminal.is_given)
        return;
    struct sigaction action;
    sigset_t mask = {0}, stop = {{SIGNAL_BIT(SIGTSTP)}};
    sigaction(SIGTSTP, &(struct sigaction){.sa_handler = SIG_DFL}, &action);
    pthread_sigmask(SIG_UNBLOCK, &stop, &mask);
    raise(SIGTSTP);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    sigaction(SIGTSTP, &action, NULL);
    siginfo_t info = signal_info(SIGCONT, SI_KERNEL, NULL);
    signal_send_to_group(sandbox, process->group, &info);
}

void process_report_stop(struct process *process) {
    if (!process->is_stop_unreported)
        return;
    FOR_EACH (struct task, task, &process->tasks, in_process)
        if (!task_is_still(task))
            return;
    process->is_stop_unreported = false;
    tell_parent(process, SIGCHLD);
    process_stop_host_too(process);
}

void process_continue(struct process *process) {
    struct system *system = process->sandbox->system;
    if (!process->is_stopped)
        return;
    if (process == &process->sandbox->process)
        system->host_wants_stop = false;
    process->is_stopped = process->is_stop_unreported = false;
    process->status = __W_CONTINUED;
    tell_parent(process, SIGCHLD);
    FOR_EACH (struct task, task, &process->tasks, in_process)
        task_alert(task);
}

// Ending ------------------------------------------------------------------------------------------

// Nothing else could ever continue its stopped members.
static void hang_up_if_orphaned(lfi_sandbox *sandbox, int group) {
    const struct process *stopped = &sandbox->process;
    while (stopped && !(stopped->group == group && stopped->is_stopped))
        stopped = stopped->next;
    if (!stopped || !group_is_orphaned(sandbox, group))
        return;
    siginfo_t info = signal_info(SIGHUP, SI_KERNEL, NULL);
    signal_send_to_group(sandbox, group, &info);
    info.si_signo = SIGCONT;
    signal_send_to_group(sandbox, group, &info);
}

void process_leave_family(struct process *process) {
    lfi_sandbox *sandbox = process->sandbox;
    for (struct process *child = sandbox->process.next, *next; child; child = next) {
        next = child->next;
        if (child->parent != process)
            continue;
        bool was_tied = ties_group_to_session(child);
        child->parent = NULL;
        if (list_is_empty(&child->tasks))
            process_reap(child);
        else if (was_tied)
            hang_up_if_orphaned(sandbox, child->group);
    }
    struct process *parent = process->parent;
    if (parent && parent->group != process->group && parent->session == process->session)
        hang_up_if_orphaned(sandbox, process->group);
    struct signal_action action = signals_action(parent ? parent : process, SIGCHLD);
    bool is_ignored = process->exit_signal == SIGCHLD && action.handler == IGNORE_ACTION;
    tell_parent(process, is_ignored ? 0 : process->exit_signal);
    if (!parent || is_ignored || (process->exit_signal == SIGCHLD && (action.flags & SA_NOCLDWAIT)))
        process_reap(process);
}
