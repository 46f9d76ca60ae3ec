#include "claim.h"

#include <linux/membarrier.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "error.h"

// By then the lock has cost about as much as taking the bias back will.
enum { CLAIMS_BEFORE_BIAS = 256 };

bool claim_has_barrier;

// Once the process has a second thread, this takes many milliseconds.
__attribute__((constructor)) static void ask_for_barrier(void) {
    claim_has_barrier =
        syscall(SYS_membarrier, MEMBARRIER_CMD_REGISTER_PRIVATE_EXPEDITED, 0, 0) == 0;
}

// A seccomp filter that came later could make it fail.
static bool try_barrier(void) {
    return !claim_has_barrier ||
           syscall(SYS_membarrier, MEMBARRIER_CMD_PRIVATE_EXPEDITED, 0, 0) == 0;
}

void claim_barrier(void) {
    try_barrier();
}

// No processor holds a store back for this long.
void claim_barrier_or_wait(void) {
    struct timespec left = {.tv_nsec = NANOSECONDS_PER_SECOND / 10};
    if (!try_barrier())
        while (nanosleep(&left, &left) != 0 && errno == EINTR)
            continue;
}

static bool take_bias_back(lfi_sandbox *sandbox, struct thread *owner) {
    sandbox->bias = NULL;
    if (try_barrier() && owner->claimed_by_bias != sandbox)
        return true;
    sandbox->bias = owner;
    return false;
}

static bool take_lock(struct thread *thread, lfi_sandbox *sandbox) {
    struct thread *holder = NULL;
    if (!atomic_compare_exchange_strong(&sandbox->lock_holder, &holder, thread))
        return false;
    struct thread *owner = sandbox->bias;
    if (owner && owner != thread && !take_bias_back(sandbox, owner)) {
        sandbox->lock_holder = NULL;
        watchdog_settle(thread);
        return false;
    }
    if (sandbox->last_locker != thread) {
        sandbox->last_locker = thread;
        sandbox->locks_in_a_row = 0;
    }
    if (++sandbox->locks_in_a_row == CLAIMS_BEFORE_BIAS && claim_has_barrier && try_barrier())
        sandbox->bias = thread;
    return true;
}

struct claim claim_take(lfi_sandbox *sandbox) {
    struct thread *thread = thread_self();
    if (!thread)
        return (struct claim){.sandbox = sandbox, .kind = CLAIM_REFUSED};
    if (claim_is_held(sandbox, thread))
        return (struct claim){.sandbox = sandbox, .kind = CLAIM_NESTED};
    if (!thread->claimed_by_bias) {
        if (claim_take_by_bias(thread, sandbox))
            return (struct claim){.sandbox = sandbox, .kind = CLAIM_BIASED};
        claim_drop_by_bias(thread);
        watchdog_settle(thread);
    }
    return (struct claim){.sandbox = sandbox,
                          .kind = take_lock(thread, sandbox) ? CLAIM_LOCKED : CLAIM_REFUSED};
}

lfi_error *claim_refusal(void) {
    return this_thread ? error_new(LFI_ERROR_BUSY, "another thread is using this sandbox")
                       : error_out_of_memory();
}
