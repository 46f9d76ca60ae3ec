#include "process/life.h"

#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>

#include "calls/futex.h"
#include "calls/timers.h"
#include "process/family.h"
#include "process/ids.h"
#include "process/scheduler.h"
#include "process/serve.h"
#include "process/slots.h"
#include "process/trace.h"
#include "process/workers.h"

// Beginning ---------------------------------------------------------------------------------------

int task_new(lfi_sandbox *sandbox, struct task **result) {
    if (!allowance_has(&sandbox->budget.threads, 1))
        return -EAGAIN;
    struct task *task = aligned_alloc(alignof(struct task), sizeof *task);
    if (!task)
        return -ENOMEM;
    memset(task, 0, sizeof *task);
    task->sandbox = sandbox;
    scheduler_adopt(task);
    sandbox->budget.threads.used++;
    *result = task;
    return 0;
}

void task_free(struct task *task) {
    allowance_return(&task->sandbox->budget.threads, 1);
    if (task != &task->sandbox->task)
        free(task);
}

static struct signal_action *copy_actions(const struct signal_action *actions) {
    struct signal_action *copy = actions ? malloc(LAST_SIGNAL * sizeof *copy) : NULL;
    return copy ? memcpy(copy, actions, LAST_SIGNAL * sizeof *copy) : NULL;
}

int process_new(struct process *parent, struct process **result) {
    lfi_sandbox *sandbox = parent->sandbox;
    if (!allowance_has(&sandbox->budget.processes, 1))
        return -EAGAIN;
    struct process *process = malloc(sizeof *process);
    if (!process)
        return -ENOMEM;
    sandbox->budget.processes.used++;
    const struct process_signals *signals = &parent->signals;
    *process = (struct process){
        .sandbox = sandbox,
        .group = parent->group,
        .session = parent->session,
        .signals = {.ignored = signals->ignored,
                    .handled = signals->handled,
                    .actions = copy_actions(signals->actions)},
        .parent = parent,
        .has_no_terminal = parent->has_no_terminal,
        .command = command_copy(&parent->command),
    };
    list_init(&process->tasks);
    list_init(&process->timers);
    wait_queue_init(&process->changes);
    if (namespace_fork(&process->files, &parent->files) &&
        descriptors_copy(&process->descriptors, &parent->descriptors) &&
        !signals->actions == !process->signals.actions) {
        *result = process;
        return 0;
    }
    process_free(process);
    return -ENOMEM;
}

void task_join(struct task *task, struct process *process, struct address_space *memory) {
    task_set_id(task, new_id(task->sandbox));
    if (!process->id) {
        process->id = task->id;
        struct process **end = &task->sandbox->process.next;
        while (*end)
            end = &(*end)->next;
        *end = process;
    }
    task->process = process;
    list_insert_before(&process->tasks, &task->in_process);
    task->memory = memory;
    memory->users++;
}

void process_set_command(struct task *task, struct command command, const char *name) {
    strncpy(task->name, name ? basename(name) : "", sizeof task->name - 1);
    task->process->command = command;
}

// Ending ------------------------------------------------------------------------------------------

void process_end(struct process *process, int status, struct task *culprit) {
    if (process->is_exiting)
        return;
    lfi_sandbox *sandbox = process->sandbox;
    process->is_exiting = true;
    process->is_stopped = process->is_stop_unreported = process->has_news = false;
    process->status = status;
    if (process == &sandbox->process) {
        enum ending_kind kind = culprit && culprit->fault.number ? ENDED_BY_FAULT : ENDED_BY_SIGNAL;
        if (WIFEXITED(status) ? sandbox_end(sandbox, ENDED_BY_EXIT, WEXITSTATUS(status))
                              : sandbox_end(sandbox, kind, status))
            sandbox->culprit = culprit;
        return;
    }
    FOR_EACH (struct task, task, &process->tasks, in_process) {
        task->is_dying = true;
        task_alert(task);
    }
}

void process_forget_program(struct process *process) {
    free(process->signals.actions);
    process->signals.actions = NULL;
    process->signals.handled = 0;
    command_destroy(&process->command);
    timers_delete(process, false);
}

static void empty(struct process *process) {
    process_forget_program(process);
    timers_delete(process, true);
    signals_discard(process->sandbox, &process->signals.pending, UINT64_MAX);
    descriptors_close_all(&process->descriptors);
}

void process_free(struct process *process) {
    empty(process);
    namespace_destroy(&process->files);
    allowance_return(&process->sandbox->budget.processes, 1);
    free(process);
}

void process_reap(struct process *process) {
    struct process **place = &process->sandbox->process.next;
    while (*place != process)
        place = &(*place)->next;
    *place = process->next;
    process_free(process);
}

void process_release_parent(struct process *process) {
    struct task *parent = process->vfork_parent;
    if (!parent)
        return;
    process->vfork_parent = NULL;
    parent->call.state = NULL;
    task_wake(parent);
}

void task_end(struct task *task) {
    struct process *process = task->process;
    struct worker *worker = task->worker;
    lfi_sandbox *sandbox = task->sandbox;
    call_finish(task);
    if (is_only_task(task)) {
        process_end(process, 0, NULL);
        lfi_event event = trace_event(task, LFI_EVENT_EXIT);
        event.result = process->status;
        trace(task, &event);
    }
    futexes_release(task);
    arch_park(&task->cpu);
    worker_account(worker, task);
    process->time_of_ended_tasks += task->clock.total;
    signals_discard(sandbox, &task->signals.pending, UINT64_MAX);
    list_remove(&task->in_process);
    task_set_id(task, 0);
    running = worker->task = NULL;
    task->worker = NULL;
    struct address_space *memory = task->memory;
    if (memory->freezer)
        task_wake(memory->freezer);

    if (!list_is_empty(&process->tasks)) {
        signals_pass_on(task);
        wait_queue_wake(&process->changes);
        process_report_stop(process);
    } else if (process == &sandbox->process) {
        empty(process);
    } else {
        empty(process);
        process_release_parent(process);
        process_leave_family(process);
    }
    task_free(task);
    slots_release(worker, memory);
}
