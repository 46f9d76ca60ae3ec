// The loop between one stretch of a guest's code and the next. arch.h declares `serve` itself.
#ifndef LFI_SERVE_H
#define LFI_SERVE_H

#include "process/system.h"

// Returns a worker's first task, ready to resume, or NULL. It is given the lock, and drops it.
struct task *serve_first(struct worker *worker);

// Lets go of all that the task's call holds, and leaves it zeros.
void call_finish(struct task *task);

#endif
