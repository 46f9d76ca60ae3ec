// Starting, signalling and ending a run's host threads. All but the last two need the lock.
#ifndef LFI_WORKERS_H
#define LFI_WORKERS_H

#include "process/system.h"

// Returns one that is about to look for a task. If there can be none, ends the run.
struct worker *worker_start(struct worker *parent);

// Has it look at its task's state, even from the guest's code or a blocked system call.
void worker_kick(struct worker *worker);
// Wakes an idle one.
void worker_poke(struct worker *worker);

// Acts on a kick, or on the sandbox's end. Returns whether the run goes on.
bool worker_hear_news(struct worker *worker);
static inline bool worker_is_wanted(struct worker *worker) {
    return __builtin_expect(!is_kicked && !sandbox_is_ending(worker->system->sandbox), true) ||
           worker_hear_news(worker);
}

// Adds the worker's processor time since the last time to `task`, if that is not NULL.
void worker_account(struct worker *worker, struct task *task);
void worker_set_affinity(struct worker *worker, uint64_t affinity);

// Makes this thread the worker, and runs tasks until the run is over.
void worker_work(struct worker *worker);
// For the first, after that: waits for the others, and frees them.
void workers_join(struct worker *first);

#endif
