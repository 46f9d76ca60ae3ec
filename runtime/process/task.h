// A task is one thread of a guest. The sandbox's lock guards all of this: see process/lock.h.
#ifndef LFI_TASK_H
#define LFI_TASK_H

#include "arch.h"
#include "memory/address_space.h"
#include "module.h"
#include "process/signals.h"
#include "process/timers.h"
#include "process/waiting.h"

enum { MAX_HELD_FILES = 2 };

// What a runtime call keeps while it waits, or has let go of the lock. It starts as zeros.
struct call {
    int64_t deadline;                // of task_wait, on CLOCK_MONOTONIC, or 0 for none
    uint64_t progress;               // the call's own, such as the bytes written so far
    void *state;                     // its own too
    void (*clean_up)(struct task *); // runs once, however the call ends
    bool is_retry;
    bool never_restarts; // after a handler, even with SA_RESTART
    uint8_t held_count;
    int held_numbers[MAX_HELD_FILES];
    struct open_file *held[MAX_HELD_FILES];
};

enum task_state {
    TASK_RUNNING, // on its worker, in the guest or in a call
    TASK_READY,
    TASK_WAITING,
};

// Time that the host's threads have spent on a task.
struct processor_clock {
    int64_t total; // in nanoseconds
    pid_t thread;  // in a library, the one that read it last
    int64_t thread_time;
};

// One that the host's handler has caught, and `serve` is yet to see.
struct fault {
    int number; // of the signal, or 0
    int code;
    uintptr_t address;
};

struct task {
    struct cpu cpu;
    lfi_sandbox *sandbox;
    struct process *process;
    struct address_space *memory; // counted in its `users`
    struct worker *worker;        // while it runs. A library's task has none.
    enum task_state state;
    int id;
    bool is_in_call;
    bool needs_attention; // it may have to end, to stand still or to take a signal
    bool is_dying;
    bool is_changing_memory; // in a call that has let go of the lock
    struct call call;
    struct link in_ready_list;
    uint64_t ticket;   // its place there
    uint64_t affinity; // the cores that it may use, or 0 for all
    struct waiter waiter;
    struct timer timer;

    struct link in_process;
    struct task_signals signals;
    struct processor_clock clock;
    struct fault fault;
    struct task *next_by_id;
    uint32_t futex; // the offset of the word that it waits on
    uint32_t futex_bits;
    lfi_ptr clear_on_exit; // as set_tid_address gave it
    lfi_ptr robust_list;
    char name[16];
};

// Whether its fault was that of an unconfined load, outside the slot.
static inline bool fault_is_elsewhere(const struct task *task) {
    return module_is_stores_only(task->memory->module) &&
           task->fault.address - task->cpu.base >= SLOT_SIZE;
}

#endif
