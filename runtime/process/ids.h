// The ids of a sandbox's tasks and processes. process.h declares the functions that look them up.
#ifndef LFI_IDS_H
#define LFI_IDS_H

#include "process/task.h"

// One that names no task, process, group or session.
int new_id(lfi_sandbox *sandbox);
// With 0, the task can no longer be found.
void task_set_id(struct task *task, int id);

#endif
