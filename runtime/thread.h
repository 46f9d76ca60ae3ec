// What the runtime keeps for each host thread that uses a sandbox.
//
// A call cannot afford a system call. So a thread is prepared once, with an alternate stack and
// with the runtime's signals unblocked, and stays so. liblfi replaces sigaltstack, to learn when
// the host undoes the first. The C library restores masks in too many ways to follow, so instead
// liblfi replaces the functions that make them, and keeps those signals out of every mask.
#ifndef LFI_THREAD_H
#define LFI_THREAD_H

#include <pthread.h>
#include <signal.h>
#include <stdalign.h>
#include <stdatomic.h>
#include <stdbool.h>

#include "lfi.h"

#define THREAD_LOCAL __thread __attribute__((tls_model("initial-exec")))

// For what a kick's handler calls. That may have interrupted TSan, which would then deadlock.
#define UNSANITIZED __attribute__((disable_sanitizer_instrumentation))

enum { CACHE_LINE_SIZE = 64, RANDOM_WORDS = 128 };

// Never freed, since a sandbox may name it. It passes to a later thread.
struct thread {
    alignas(CACHE_LINE_SIZE) lfi_sandbox *_Atomic claimed_by_bias;
    atomic_bool is_alerted;   // a signal from the watchdog may be on its way
    unsigned number;          // small, and fixed
    _Atomic int64_t deadline; // of its innermost guest, or 0

    // Under threads_lock.
    struct thread *next;
    pid_t id; // 0 if the record is free, and -1 if its thread vanished
    int64_t interrupted_at;
    struct {
        int64_t cause; // the deadline or the interrupt that these are for
        int64_t next;
        int64_t delay;
    } alarms;

    // The thread's own.
    int nesting;
    uintptr_t stack_limit; // the low end of its ordinary stack, or 0 until that is needed
    uint8_t *stack_mapping;
    stack_t hosts_stack; // the alternate stack that ours displaced
    size_t random_left;
    uint64_t random[RANDOM_WORDS];
};

extern pthread_mutex_t threads_lock;
extern struct thread *threads;

extern THREAD_LOCAL struct thread *this_thread;     // NULL until it needs one
extern THREAD_LOCAL struct thread *prepared_thread; // the same, while it may enter a guest
// The innermost task that this thread has entered, also while it serves a call of the task's.
extern THREAD_LOCAL struct task *volatile running;
// The program that it is a worker of, or NULL: see process/system.h.
extern THREAD_LOCAL lfi_sandbox *volatile working_for;
// The signal of watchdog_kick has come to a worker, which is yet to see why.
extern THREAD_LOCAL volatile bool is_kicked;

lfi_error *threads_set_up(void);

// Starts one of the runtime's own, with the signals of `mask` blocked. Returns 0 or an errno.
int thread_create(pthread_t *thread, size_t stack_size, const sigset_t *mask, void *(*body)(void *),
                  void *argument);

// NULL when out of memory.
struct thread *thread_register(void);
static inline struct thread *thread_self(void) {
    return this_thread ? this_thread : thread_register();
}

// For a thread that cannot register: lends it a record that serves only for a claim. Other such
// threads wait until it is returned.
void thread_borrow_record(void);
void thread_return_record(void);

void thread_unprepare(void);

// These need a registered thread.
lfi_error *thread_prepare(void);
bool thread_is_short_of_stack(void);
bool thread_is_on_signal_stack(uintptr_t stack_pointer);
lfi_error *thread_take_random(uint64_t *words, size_t count);

#endif
