// Telling the host's tracer what a program does.
#ifndef LFI_TRACE_H
#define LFI_TRACE_H

#include "process/task.h"

enum { RESTARTING = 512 }; // as lfi.h says

// With the number and the arguments of the task's call.
lfi_event trace_event(const struct task *task, lfi_event_kind kind);

// Does nothing without a tracer. Otherwise it lets go of the lock. `task` is the running one.
void trace(struct task *task, const lfi_event *event);

#endif
