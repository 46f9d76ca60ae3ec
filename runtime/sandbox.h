#ifndef LFI_SANDBOX_H
#define LFI_SANDBOX_H

#include <signal.h>
#include <time.h>

#include "address_space.h"
#include "arch.h"
#include "files/descriptors.h"
#include "files/namespace.h"
#include "files/refusals.h"
#include "module.h"

enum { NANOSECONDS_PER_SECOND = 1000000000 };

enum ending_kind {
    STILL_RUNNING,
    ENDED_BY_EXIT,
    ENDED_BY_FAULT,
    ENDED_BY_SIGNAL, // one that the guest raised, or that a write of its did
    ENDED_BY_TIMEOUT,
    ENDED_BY_HOST_FAILURE,
};

// Signal handlers on the running thread write this too.
struct ending {
    volatile sig_atomic_t kind;
    int number;        // the exit status, or the signal
    int fault_code;    // si_code
    uintptr_t address; // si_addr
};

// Sets of guest signals, in which signal n is bit n - 1.
struct guest_signals {
    uint64_t ignored;
    uint64_t blocked;
    uint64_t pending;
};

// One thread at a time uses a sandbox, so nothing here has a lock.
struct lfi_sandbox {
    struct cpu cpu;
    uint8_t *base; // NULL for slot zero
    lfi_module *module;
    struct ending ending;
    struct address_space memory;
    struct descriptor_table descriptors;
    struct namespace files;
    struct refusals refusals;
    struct guest_signals signals;
    uint64_t timeout_nanoseconds;
    int64_t thread_time_at_start; // in nanoseconds of processor time
    bool has_slot;
    bool has_run;
};

static inline bool sandbox_is_ending(const lfi_sandbox *sandbox) {
    return sandbox->ending.kind != STILL_RUNNING;
}

// The guest runs no further instruction. The first cause wins.
static inline void sandbox_end(lfi_sandbox *sandbox, enum ending_kind kind, int number) {
    if (!sandbox_is_ending(sandbox)) {
        sandbox->ending.kind = kind;
        sandbox->ending.number = number;
    }
}

#endif
