#ifndef LFI_SANDBOX_H
#define LFI_SANDBOX_H

#include <signal.h>
#include <stdatomic.h>

#include "budget.h"
#include "clock.h"
#include "files/place_traffic.h"
#include "files/refusals.h"
#include "files/terminal.h"
#include "library_abi.h"
#include "module.h"
#include "network/addresses.h"
#include "process/lock.h"
#include "process/mailbox.h"
#include "process/process.h"

enum { STREAM_COUNT = 3 };

enum ending_kind {
    STILL_RUNNING,
    ENDED_BY_EXIT,
    ENDED_BY_FAULT,
    ENDED_BY_SIGNAL, // any other than a fault
    ENDED_BY_TIMEOUT,
    ENDED_BY_INTERRUPT,
    ENDED_BY_HOST_FAILURE,
    ENDED_BY_HOST_ERROR, // `host_error`
    ENDED_BY_STALE_CALLBACK,
    ENDED_BY_NESTING,
    ENDED_BY_BAD_STACK,
};

// Signal handlers on the claiming thread write this too, and any thread may set `kind`.
struct ending {
    _Atomic uint8_t kind;
    volatile bool needs_review; // before a host function returns to the guest
    bool needs_set_up;          // before a call: a start, reseeding or a deadline
    bool is_reported;
    int number; // the exit status, or the signal
    lfi_error *host_error;
};

struct limits {
    uint64_t memory;
    uint64_t nanoseconds;
    uint64_t descriptors;
    uint64_t mappings;
    uint64_t processes;
    uint64_t threads;
};

// What a sandbox starts from. A module's sandboxes have one too, with nothing started.
struct origin {
    struct limits limits;
    struct namespace files;
    struct allowed_addresses addresses;
    uint64_t ignored_signals, blocked_signals, pending_signals;
    struct host_functions functions; // none if the module's serve
    uint64_t thread_pointer;
    uint32_t call_stack;
    bool is_started;
};

// Only the thread that holds the claim may touch this, but for the atomics: see claim.h. While that
// thread runs a program, so may the run's other workers: see process/lock.h.
struct lfi_sandbox {
    struct task task;                // the first
    struct host_functions functions; // its own, its snapshot's or its module's
    struct ending ending;
    struct thread *_Atomic bias;
    uint32_t call_stack; // where the next call's frame goes
    struct thread *_Atomic lock_holder;
    struct thread *last_locker;
    uint32_t locks_in_a_row;

    lfi_module *module;
    lfi_snapshot *snapshot; // or NULL. If it has one, that keeps the module alive.
    void *data;
    uint64_t timeout_nanoseconds;
    volatile int64_t deadline; // on CLOCK_MONOTONIC, or 0
    bool is_started;
    bool needs_reseeding;
    bool owns_functions;
    bool is_freed; // as soon as its claim is dropped

    struct address_space memory; // the first process's, until it executes another program
    struct process process;      // the first
    struct task *culprit;        // whose fault or signal ended the first process, or NULL
    struct system *system;       // while a program runs
    struct budget budget;
    size_t queued_signals;
    struct place_traffic places;
    uint64_t last_inode; // of its pipes and the like
    struct stream_buffer buffers[STREAM_COUNT];
    struct terminal terminal;
    struct allowed_addresses addresses;
    struct refusals refusals;
    struct mailbox mailbox;
    lfi_tracer *tracer;
    void *tracer_data;
};

static inline bool sandbox_is_ending(const lfi_sandbox *sandbox) {
    return sandbox->ending.kind != STILL_RUNNING;
}

// The guest runs no further instruction. Returns whether this is the first cause, which wins.
static inline bool sandbox_end(lfi_sandbox *sandbox, enum ending_kind kind, int number) {
    uint8_t expected = STILL_RUNNING;
    bool is_first = atomic_compare_exchange_strong(&sandbox->ending.kind, &expected, kind);
    if (is_first && number)
        sandbox->ending.number = number;
    return is_first;
}

static inline void sandbox_check_deadline(lfi_sandbox *sandbox) {
    if (sandbox->deadline && nanoseconds_on(CLOCK_MONOTONIC) >= sandbox->deadline)
        sandbox_end(sandbox, ENDED_BY_TIMEOUT, 0);
}

// Frees a sandbox that no thread holds, or keeps its slot for its snapshot's next.
void sandbox_dispose(lfi_sandbox *sandbox);
// Frees one that is being kept.
void sandbox_destroy_spare(lfi_sandbox *sandbox);

#endif
