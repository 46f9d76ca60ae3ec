// One thread at a time may use a sandbox: the one that holds its claim. Safety rests on this. Two
// threads in one guest, or a write to a running one, could change a return's target.
//
// An atomic instruction costs more than a whole call. So a thread that has taken the lock many
// times running is given the bias, and from then on claims with a plain store to its own record.
// Another thread takes the bias back under the lock, with a barrier on every thread in place of
// theirs.
#ifndef LFI_CLAIM_H
#define LFI_CLAIM_H

#include "sandbox.h"
#include "thread.h"
#include "watchdog.h"

struct claim {
    lfi_sandbox *sandbox;
    enum {
        CLAIM_REFUSED,
        CLAIM_BIASED,
        CLAIM_LOCKED,
        CLAIM_NESTED, // this thread held it already, so the sandbox is in a call
    } kind;
    int64_t deadline; // of all its entries, once there has been one
};

// Claims until the end of the block, or else returns an error from the function.
#define CLAIM(sandbox)                                                                             \
    __attribute__((cleanup(claim_drop))) struct claim claim = claim_take(sandbox);                 \
    if (claim.kind == CLAIM_REFUSED)                                                               \
    return claim_refusal()

struct claim claim_take(lfi_sandbox *sandbox);
lfi_error *claim_refusal(void);

// The thread must hold no other sandbox in this way. Drop the claim even if this fails.
static inline bool claim_take_by_bias(struct thread *thread, lfi_sandbox *sandbox) {
    atomic_store_explicit(&thread->claimed_by_bias, sandbox, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    return atomic_load_explicit(&sandbox->bias, memory_order_acquire) == thread;
}

// watchdog_settle must follow.
static inline void claim_drop_by_bias(struct thread *thread) {
    atomic_store_explicit(&thread->claimed_by_bias, NULL, memory_order_release);
    atomic_signal_fence(memory_order_seq_cst);
}

// After this, claim_is_held sees any claim that could have missed what the caller stored before.
void claim_barrier(void);
// The same, where being wrong would be unsafe.
void claim_barrier_or_wait(void);

// Orders a store before a load, against a thread that uses claim_barrier.
extern bool claim_has_barrier;
static inline void claim_light_barrier(void) {
    if (claim_has_barrier)
        atomic_signal_fence(memory_order_seq_cst);
    else
        atomic_thread_fence(memory_order_seq_cst);
}

// The outermost also frees a sandbox that was freed in the meantime.
static inline void claim_drop(const struct claim *claim) {
    if (claim->kind == CLAIM_REFUSED || claim->kind == CLAIM_NESTED)
        return;
    // Once the claim goes, another thread may free the sandbox.
    bool is_freed = claim->sandbox->is_freed;
    if (claim->kind == CLAIM_BIASED) {
        claim_drop_by_bias(this_thread);
    } else {
        atomic_store_explicit(&claim->sandbox->lock_holder, NULL, memory_order_release);
        claim_light_barrier();
    }
    watchdog_settle(this_thread);
    if (is_freed)
        sandbox_dispose(claim->sandbox);
}

static inline bool claim_is_held(const lfi_sandbox *sandbox, const struct thread *thread) {
    return sandbox->lock_holder == thread || thread->claimed_by_bias == sandbox;
}

#endif
