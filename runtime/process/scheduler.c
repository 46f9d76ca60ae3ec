#include "process/scheduler.h"

#include "process/workers.h"

static void wake_waiter(struct waiter *waiter) {
    task_wake(CONTAINER(waiter, struct task, waiter));
}

static void wake_at_deadline(struct timer *timer) {
    task_wake(CONTAINER(timer, struct task, timer));
}

void scheduler_adopt(struct task *task) {
    task->waiter.notify = wake_waiter;
    task->timer.expire = wake_at_deadline;
}

long task_wait_firmly(struct task *task, struct wait_queue *queue) {
    if (task->is_dying)
        return -EINTR;
    if (queue)
        wait_queue_add(queue, &task->waiter);
    return CALL_WAITS;
}

long task_wait(struct task *task, struct wait_queue *queue) {
    if (task->needs_attention && signals_next_handled(task))
        return -EINTR;
    return task_wait_firmly(task, queue);
}

void task_wake(struct task *task) {
    if (task->state == TASK_WAITING) {
        task_stop_waiting(task);
        scheduler_make_ready(task->sandbox->system, task);
    } else if (task->state == TASK_RUNNING && task != running) {
        worker_kick(task->worker);
    }
}

void task_alert(struct task *task) {
    task->needs_attention = true;
    task_wake(task);
}

// process/lock.h ----------------------------------------------------------------------------------

void task_step_out(struct task *task) {
    if (task->worker)
        worker_step_out(task->worker);
}

void task_step_in(struct task *task) {
    if (task->worker)
        worker_step_in(task->worker);
}

static_assert(NOT_BEGUN == CALL_NOT_BEGUN, "the assembly's name for it");

// A library has no kicks. Its watchdog sends the signal until the call ends.
long host_call_with(struct task *task, bool is_wait, const long number_and_arguments[7]) {
    struct worker *worker = task->worker;
    if (!worker)
        return arch_system_call(&task->sandbox->ending.kind, number_and_arguments);
    if (task->needs_attention || sandbox_is_ending(task->sandbox))
        return CALL_NOT_BEGUN;
    if (is_wait && PEEK(worker->system->first_ticket))
        idle_call_scout(worker);
    return UNLOCKED(task, arch_system_call(&is_kicked, number_and_arguments));
}
