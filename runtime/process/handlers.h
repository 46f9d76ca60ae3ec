// Running a guest's signal handlers.
#ifndef LFI_HANDLERS_H
#define LFI_HANDLERS_H

#include "process/task.h"

// Has the running task, which is not in a call, resume in the handler of a pending signal.
// `interrupted` is the end of the call that this interrupts, for the tracer, or NULL.
void handler_enter(struct task *task, int number, const lfi_event *interrupted);
// For rt_sigreturn.
void handler_leave(struct task *task);

// Turns task->fault into a pending signal, or else leaves it and ends the process.
void handler_take_fault(struct task *task);

// As sigaltstack reports and sets it. The second returns 0 or a negated errno.
struct signal_stack handler_stack(const struct task *task);
int handler_set_stack(struct task *task, struct signal_stack stack);

#endif
