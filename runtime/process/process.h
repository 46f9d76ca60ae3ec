// A guest's process. The sandbox's lock guards all of this: see process/lock.h.
#ifndef LFI_PROCESS_H
#define LFI_PROCESS_H

#include "files/descriptors.h"
#include "files/namespace.h"
#include "process/command.h"
#include "process/task.h"

enum { FIRST_PROCESS_ID = 1 };

struct process {
    struct process *next; // all of a sandbox's follow its first, zombies too
    lfi_sandbox *sandbox;
    int id;
    int group;
    int session;
    struct descriptor_table descriptors;
    struct namespace files;
    struct process_signals signals;
    struct link tasks; // empty in a zombie

    // Only a program uses the rest.
    struct process *parent;    // NULL for the first, and for an orphan
    struct wait_queue changes; // of its children and its tasks
    struct task *vfork_parent; // which waits until this one executes a program or ends
    int exit_signal;
    int status;    // as wait gives it
    bool has_news; // that status is yet to be collected
    bool is_exiting;
    bool is_stopped;
    bool is_stop_unreported; // until its last task stands still
    bool has_executed;
    bool has_no_terminal;
    int64_t time_of_ended_tasks;
    int64_t time_of_children;
    struct link timers;
    struct command command;
};

// NULL if there is none. A zombie counts.
struct process *process_find(lfi_sandbox *sandbox, int id);
struct task *task_find(lfi_sandbox *sandbox, int id);
// Any one member, or NULL.
struct process *process_in_group(lfi_sandbox *sandbox, int group);
// Whether no member has a parent in another group of its session, which could continue it.
bool group_is_orphaned(lfi_sandbox *sandbox, int group);

#endif
