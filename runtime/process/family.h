// Parents, groups and sessions: who hears of a process's changes, and job control.
#ifndef LFI_FAMILY_H
#define LFI_FAMILY_H

#include "process/process.h"

void process_stop(struct process *process, int number);
// Tells the parent, once every task of a stopped process stands still.
void process_report_stop(struct process *process);
void process_continue(struct process *process);
// Does what lfi_sandbox_give_terminal promises, if it is due.
void process_stop_host_too(struct process *process);

// What SIGCHLD and waitid say of its latest change.
siginfo_t process_news(struct process *process);

// For a new zombie: orphans its children, and tells its parent. It may be reaped at once.
void process_leave_family(struct process *process);

#endif
