// The lock of process/lock.h.
//
// An atomic instruction would take a third of a switch between tasks. So, as in claim.h, a worker
// that has taken the lock many times running is given the bias, and then takes it with a plain
// store. Another worker takes the bias back, with a barrier on every thread.
#ifndef LFI_BIASED_LOCK_H
#define LFI_BIASED_LOCK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

struct lock_user {
    atomic_bool is_inside; // by the bias
};

struct biased_lock {
    struct lock_user *_Atomic bias;
    atomic_uint is_held; // a futex
    atomic_bool has_sleeper;
    atomic_uint starving; // waiters
    struct lock_user *last_user;
    uint32_t takes_in_a_row;
};

// These keep errno.
void biased_lock_take_slowly(struct biased_lock *lock, struct lock_user *user);
void biased_lock_wake_one(struct biased_lock *lock);

static inline void biased_lock_take(struct biased_lock *lock, struct lock_user *user) {
    atomic_store_explicit(&user->is_inside, true, memory_order_relaxed);
    atomic_signal_fence(memory_order_seq_cst);
    if (__builtin_expect(atomic_load_explicit(&lock->bias, memory_order_acquire) != user, false))
        biased_lock_take_slowly(lock, user);
}

static inline void biased_lock_drop(struct biased_lock *lock, struct lock_user *user) {
    if (__builtin_expect(atomic_load_explicit(&user->is_inside, memory_order_relaxed), true)) {
        atomic_store_explicit(&user->is_inside, false, memory_order_release);
        return;
    }
    atomic_store_explicit(&lock->is_held, false, memory_order_release);
    if (atomic_load_explicit(&lock->has_sleeper, memory_order_relaxed))
        biased_lock_wake_one(lock);
}

#endif
