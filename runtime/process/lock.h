// One lock guards all that a sandbox's tasks share, and a runtime call holds it throughout. So a
// call is atomic, except where it says UNLOCKED, host_call or host_wait. It uses those for whatever
// might keep the host waiting. Afterwards only the files that it holds, its own task, process and
// address space, the grants and its local variables are sure to be still there.
#ifndef LFI_LOCK_H
#define LFI_LOCK_H

#include <stdbool.h>

struct task;

// These keep errno. Between them, guest_read and its kin are allowed, and nothing else of the task.
void task_step_out(struct task *task);
void task_step_in(struct task *task);

#define UNLOCKED(task, expression)                                                                 \
    ({                                                                                             \
        task_step_out(task);                                                                       \
        __auto_type unlocked_result = (expression);                                                \
        task_step_in(task);                                                                        \
        unlocked_result;                                                                           \
    })

// A system call without the lock, which a guest's signal, its end or task_wake can interrupt: then
// the result is one for is_unfinished. Otherwise it is the kernel's. The arguments are integers.
#define host_call(task, ...) host_call_with(task, false, (const long[7]){__VA_ARGS__})
// The same for one that is likely to block, so that ready tasks should move to another worker now.
#define host_wait(task, ...) host_call_with(task, true, (const long[7]){__VA_ARGS__})
long host_call_with(struct task *task, bool is_wait, const long number_and_arguments[7]);

#endif
