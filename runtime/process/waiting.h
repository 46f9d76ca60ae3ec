// How a runtime call waits.
//
// A task has no stack in the runtime. A call that cannot finish says what it waits for, and returns
// CALL_WAITS. When the task wakes, for any reason, the same call is made again from its start, with
// the same arguments. Only task->call carries over.
#ifndef LFI_WAITING_H
#define LFI_WAITING_H

#include <errno.h>
#include <stdint.h>

#include "list.h"

struct task;

// Results that never reach a guest. A call may also return -EINTR: then it is made again, unless a
// handler is due to run.
enum {
    CALL_NOT_BEGUN = -513, // as -EINTR, but nothing was tried, so it restarts after any handler
    CALL_WAITS = -514,
    CALL_SETS_REGISTERS = -515, // and so has no result
};

// Whether a call has to return this result as it is, to be made again.
static inline bool is_unfinished(long result) {
    return result == CALL_WAITS || result == CALL_NOT_BEGUN || result == -EINTR;
}

struct waiter {
    struct link link;
    void (*notify)(struct waiter *); // may remove this waiter from its queue, but no other
};

struct wait_queue {
    struct link waiters;
};

static inline void wait_queue_init(struct wait_queue *queue) {
    list_init(&queue->waiters);
}

// It stays there until list_remove takes it out.
static inline void wait_queue_add(struct wait_queue *queue, struct waiter *waiter) {
    list_insert_before(&queue->waiters, &waiter->link);
}

static inline void wait_queue_wake(struct wait_queue *queue) {
    FOR_EACH (struct waiter, waiter, &queue->waiters, link)
        waiter->notify(waiter);
}

// For a call to return. The task wakes when the queue does, if there is one, or at its call's
// deadline, or by task_wake. Gives -EINTR instead if a handler is due, or the task is to end.
long task_wait(struct task *task, struct wait_queue *queue);

// Has a waiting task make its call again. If it is in host_call or host_wait, interrupts that.
void task_wake(struct task *task);

#endif
