#include "process/biased_lock.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include "claim.h"
#include "system_call.h"

// By then the lock has cost about as much as taking the bias back will.
enum { TAKES_BEFORE_BIAS = 4096 };
// Nearly every hold is short. A release has no barrier, so it can miss a sleeper, who looks again.
enum { SPINS = 500, NAP = 100 * MICROSECOND, NAPS_BEFORE_STARVING = 10 };

// A waker clears the flag, so that later releases make no call while the sleeper is on its way.
void biased_lock_wake_one(struct biased_lock *lock) {
    if (atomic_exchange(&lock->has_sleeper, 0))
        system_call(SYS_futex, (long)&lock->is_held, FUTEX_WAKE_PRIVATE, 1, 0);
}

static void nap(struct biased_lock *lock, unsigned while_held_is) {
    lock->has_sleeper = true;
    system_call(SYS_futex, (long)&lock->is_held, FUTEX_WAIT_PRIVATE, while_held_is,
                (long)&(struct timespec){.tv_nsec = NAP});
}

static void take_bias_back(struct biased_lock *lock, const struct lock_user *owner) {
    int saved_errno = errno;
    lock->bias = NULL;
    claim_barrier_or_wait();
    errno = saved_errno;
    for (uint64_t tries = 0; atomic_load_explicit(&owner->is_inside, memory_order_acquire);) {
        if (tries++ < SPINS)
            arch_pause();
        else
            nap(lock, true);
    }
}

static bool try_to_take(struct biased_lock *lock) {
    return !atomic_load_explicit(&lock->is_held, memory_order_relaxed) &&
           !atomic_exchange_explicit(&lock->is_held, true, memory_order_acquire);
}

// Whoever has just dropped the lock is best placed to take it again. So once a waiter has starved,
// those that have not hold back.
static void take_in_turn(struct biased_lock *lock) {
    for (int tries = 0; tries < SPINS + NAPS_BEFORE_STARVING; tries++) {
        if (!atomic_load_explicit(&lock->starving, memory_order_relaxed) && try_to_take(lock))
            return;
        if (tries < SPINS)
            arch_pause();
        else
            nap(lock, lock->starving ? lock->is_held : true);
    }
    lock->starving++;
    while (!try_to_take(lock))
        nap(lock, true);
    lock->starving--;
}

void biased_lock_take_slowly(struct biased_lock *lock, struct lock_user *user) {
    atomic_store_explicit(&user->is_inside, false, memory_order_release);
    take_in_turn(lock);
    const struct lock_user *owner = atomic_load_explicit(&lock->bias, memory_order_relaxed);
    if (owner && owner != user)
        take_bias_back(lock, owner);
    if (lock->last_user != user) {
        lock->last_user = user;
        lock->takes_in_a_row = 0;
    }
    if (++lock->takes_in_a_row == TAKES_BEFORE_BIAS && claim_has_barrier)
        lock->bias = user;
}
