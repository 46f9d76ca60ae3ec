#ifndef LFI_PROCESS_TIMERS_H
#define LFI_PROCESS_TIMERS_H

#include <stdbool.h>

struct process;

// Deletes those that timer_create made, and perhaps the alarm, which outlasts execve.
void timers_delete(struct process *process, bool with_alarm);

#endif
