#include "process/biased_lock.h"

#include <errno.h>
#include <sched.h>

#include "claim.h"

// By then the lock has cost about as much as taking the bias back will.
enum { TAKES_BEFORE_BIAS = 4096 };
enum { SPINS = 200, YIELDS = 20, NAP = 50 * MICROSECOND };

// Nearly every hold is short. Leaving waiters to look again keeps the release a plain store.
static void pause_before_try(unsigned tries) {
    if (tries < SPINS)
        arch_pause();
    else if (tries < SPINS + YIELDS)
        sched_yield();
    else
        nanosleep(&(struct timespec){.tv_nsec = NAP}, NULL);
}

void biased_lock_take_slowly(struct biased_lock *lock, struct lock_user *user) {
    int saved_errno = errno;
    atomic_store_explicit(&user->is_inside, false, memory_order_release);
    for (unsigned tries = 0; atomic_load_explicit(&lock->is_held, memory_order_relaxed) ||
                             atomic_exchange_explicit(&lock->is_held, true, memory_order_acquire);)
        pause_before_try(tries++);
    struct lock_user *owner = atomic_load_explicit(&lock->bias, memory_order_relaxed);
    if (owner && owner != user) {
        lock->bias = NULL;
        claim_barrier_or_wait();
        for (unsigned tries = 0; atomic_load_explicit(&owner->is_inside, memory_order_acquire);)
            pause_before_try(tries++);
    }
    if (lock->last_user != user) {
        lock->last_user = user;
        lock->takes_in_a_row = 0;
    }
    if (++lock->takes_in_a_row == TAKES_BEFORE_BIAS && claim_has_barrier)
        lock->bias = user;
    errno = saved_errno;
}
