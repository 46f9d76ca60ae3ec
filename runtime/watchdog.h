// Stops guests that pass their deadline or are interrupted, by a signal to their thread.
//
// A timer for each call would cost two system calls. Instead a thread notes its deadline in its
// record, and one more thread sleeps until the earliest. That one exists only while it is needed.
#ifndef LFI_WATCHDOG_H
#define LFI_WATCHDOG_H

#include "thread.h"

// `deadline` is on CLOCK_MONOTONIC, or 0 for none. Fails only if no thread can be started.
lfi_error *watchdog_watch(struct thread *thread, int64_t deadline);

// Signals each other thread that holds the sandbox's claim, until it lets go.
void watchdog_interrupt(const lfi_sandbox *sandbox);

// To follow the dropping of a claim, so that no late signal interrupts the host's system calls.
void watchdog_take_last_signal(struct thread *thread);
static inline void watchdog_settle(struct thread *thread) {
    if (__builtin_expect(thread->is_alerted, false))
        watchdog_take_last_signal(thread);
}

// Sends a thread the watchdog's signal. Safe in a signal handler. Fails if too many are queued.
bool watchdog_kick(pid_t thread);
bool watchdog_sent(const siginfo_t *info);

// In the child of a fork, with threads_lock held.
void watchdog_forget(void);

#endif
