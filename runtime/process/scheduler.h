// Moving tasks between workers and the ready list. All of this needs the lock, unless it takes it.
#ifndef LFI_SCHEDULER_H
#define LFI_SCHEDULER_H

#include "process/idle.h"

// For an atomic that only the lock's holder writes, and that orders nothing.
#define PEEK(place) atomic_load_explicit(&(place), memory_order_relaxed)
#define PUBLISH(place, value) atomic_store_explicit(&(place), value, memory_order_relaxed)

static inline void worker_lock(struct worker *worker) {
    biased_lock_take(&worker->system->lock, &worker->user);
}

// Whatever is ready or due by now, some worker will see to.
static inline void worker_unlock(struct worker *worker) {
    struct system *system = worker->system;
    if (!system->is_watched &&
        (PEEK(system->first_ticket) || PEEK(system->next_timer) < system->watched_until))
        idle_call_scout(worker);
    biased_lock_drop(&system->lock, &worker->user);
}

// Around what may keep the host waiting.
static inline void worker_step_out(struct worker *worker) {
    PUBLISH(worker->system->busy_workers, PEEK(worker->system->busy_workers) - 1);
    worker_unlock(worker);
}

static inline void worker_step_in(struct worker *worker) {
    worker_lock(worker);
    PUBLISH(worker->system->busy_workers, PEEK(worker->system->busy_workers) + 1);
}

// The task is parked, and on no worker.
static inline void scheduler_make_ready(struct system *system, struct task *task) {
    task->state = TASK_READY;
    task->ticket = PEEK(system->last_ticket) + 1;
    PUBLISH(system->last_ticket, task->ticket);
    if (list_is_empty(&system->ready))
        PUBLISH(system->first_ticket, task->ticket);
    list_insert_before(&system->ready, &task->in_ready_list);
}

// The ready list is not empty.
static inline struct task *scheduler_first_ready(const struct system *system) {
    return CONTAINER(system->ready.next, struct task, in_ready_list);
}

// From now on no other worker can take the task, which was ready.
static inline void scheduler_reserve(struct worker *worker, struct task *task) {
    struct system *system = worker->system;
    list_remove(&task->in_ready_list);
    PUBLISH(system->first_ticket,
            list_is_empty(&system->ready) ? 0 : scheduler_first_ready(system)->ticket);
    task->state = TASK_RUNNING;
    task->worker = worker;
}

// Has the task look at why it `needs_attention`, wherever it is.
void task_alert(struct task *task);
// Takes a task out of whatever it waits for.
static inline void task_stop_waiting(struct task *task) {
    list_remove(&task->waiter.link);
    list_remove(&task->timer.link);
}
// Sets up the fields that this file uses.
void scheduler_adopt(struct task *task);

// As task_wait, but a handler that is due does not interrupt it.
long task_wait_firmly(struct task *task, struct wait_queue *queue);

// Whether it is sure to run none of the guest's code, and change none of its mappings, before it
// next looks at `needs_attention`.
static inline bool task_is_still(const struct task *task) {
    return task->state != TASK_RUNNING || (task->is_in_call && !task->is_changing_memory);
}

#endif
