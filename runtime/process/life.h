// How tasks and processes begin and end. All of this needs the lock.
#ifndef LFI_LIFE_H
#define LFI_LIFE_H

#include "process/process.h"

// In a zombie this is no task, and must not be followed.
static inline struct task *first_task(struct process *process) {
    return CONTAINER(process->tasks.next, struct task, in_process);
}

static inline bool is_only_task(const struct task *task) {
    return task->in_process.next == task->in_process.previous;
}

// Each makes one that is counted in the budget, but that nothing knows of. They return 0, -EAGAIN
// or -ENOMEM. The process is a copy of `parent` with no tasks.
int task_new(lfi_sandbox *sandbox, struct task **result);
int process_new(struct process *parent, struct process **result);
void task_free(struct task *task);
void process_free(struct process *process);

// Gives a task its id, its process and its memory. If that process is new, it gets the same id.
void task_join(struct task *task, struct process *process, struct address_space *memory);
// The running task ceases to exist. This may let go of the lock.
void task_end(struct task *task);

// Has all its tasks end. `status` is as wait gives it. `culprit` may be NULL.
void process_end(struct process *process, int status, struct task *culprit);
// Frees a zombie, once its parent has its status.
void process_reap(struct process *process);
// Lets the parent go on, if it made this process by vfork.
void process_release_parent(struct process *process);
// Drops what neither a new program nor a zombie keeps.
void process_forget_program(struct process *process);

// Takes it over, and names the task after the path `name`, which may be NULL.
void process_set_command(struct task *task, struct command command, const char *name);

#endif
