// What poll, select and epoll share.
#ifndef LFI_POLL_H
#define LFI_POLL_H

#include "calls/calls.h"

// Unless an earlier try did, sets the call's deadline. A negative time means none.
void call_use_milliseconds(struct task *task, int milliseconds);
// The same from the guest's timespec, if `time` is not null.
int call_use_timespec(struct task *task, lfi_ptr time);
// Makes this a call that any handler interrupts, with the guest's signal mask if that is not null.
int call_use_signal_mask(struct task *task, lfi_ptr mask, uint64_t size);

#endif
