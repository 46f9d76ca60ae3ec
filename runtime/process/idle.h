// What a worker does with no task.
//
// A task that wakes another usually waits soon after, and then its own worker makes the switch,
// with no help from the kernel. So nobody is woken for a ready task. Instead the latest worker to
// fall idle, the scout, looks at the ready list now and then, and takes a task that has been left
// there. It also runs the timers. When it takes a task, another idle worker, or a new one, becomes
// the scout.
#ifndef LFI_IDLE_H
#define LFI_IDLE_H

#include "process/system.h"

// Both need the lock.

// Returns a ready task that it has reserved, or NULL once the run is over.
struct task *idle_wait_for_task(struct worker *worker);

// Wakes the scout, or starts one. It keeps errno.
void idle_call_scout(struct worker *caller);

#endif
