// What exists while a program runs: its workers, and the tasks that they share out.
//
// A worker is a host thread, and the one that called lfi_sandbox_run is the first. When its task
// has to wait, it goes straight on to the next that is ready. A task that spins, or blocks in the
// host, keeps its worker, and Linux preempts that like any thread. The tasks behind it get another
// worker from process/idle.c.
#ifndef LFI_SYSTEM_H
#define LFI_SYSTEM_H

#include <pthread.h>

#include "process/biased_lock.h"
#include "process/programs.h"
#include "sandbox.h"
#include "thread.h"

enum { TASK_BUCKETS = 256, FUTEX_BUCKETS = 128, MAX_SPARE_SLOTS = 8, MAX_CORES = 64 };

struct worker {
    alignas(CACHE_LINE_SIZE) struct lock_user user;
    bool is_yielding;
    bool has_kick_coming;
    pid_t thread_id;
    struct system *system;
    struct task *task;
    struct task *successor; // which its task has yielded to
    uint64_t epoch;         // the system's, when it last read its clock
    int64_t thread_time;    // what it read
    uint64_t affinity;
    pthread_t thread;
    struct worker *next;
    struct timer kick_timer;
    struct link in_idle_list;
    atomic_uint pokes; // a futex
};

// The lock guards all of this. The scout reads the atomics without it.
struct system {
    struct biased_lock lock;
    lfi_sandbox *sandbox;
    struct link ready;
    atomic_int busy_workers; // those with a task, and not in the host
    bool is_watched;         // the scout is awake, and will notice a task that is left waiting
    bool is_over;            // no guest code is to run again
    int64_t watched_until;   // otherwise, when it will wake
    _Atomic uint64_t last_ticket, first_ticket; // of the ready list. The first is 0 if it is empty.
    _Atomic uint64_t patient_ticket;            // of a task that yielded to one that was running
    _Atomic int64_t next_timer;
    _Atomic uint64_t epoch;
    struct worker *_Atomic scout;

    struct link idle; // latest first, and that one is the scout
    struct link timers;
    size_t timer_count; // of the processes' own
    struct worker *workers;
    int cores;
    cpu_set_t host_affinity;

    int last_id;
    bool has_reused_ids;
    struct task *tasks_by_id[TASK_BUCKETS];
    struct wait_queue futexes[FUTEX_BUCKETS];
    struct wait_queue standing_still; // tasks that are stopped, or wait for a fork
    bool host_wants_stop;             // it has sent SIGTSTP, and no SIGCONT since

    struct programs programs;
    struct strings *strings; // for execve
    struct address_space *spare_slots[MAX_SPARE_SLOTS];
    size_t spare_count;
    int touched_pages; // from touched_pages_open, once there has been a fork
    bool has_touched_pages;
};

// Runs the sandbox's first task, and all that it starts, until the sandbox ends. Returns why it
// did, unless the first process exited.
lfi_error *system_run(lfi_sandbox *sandbox, const char *const *arguments);

#endif
