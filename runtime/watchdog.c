#include "watchdog.h"

#include <errno.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "claim.h"
#include "clock.h"
#include "error.h"

#define WATCHDOG_STACK_SIZE (256 * KIB)

enum {
    // A signal that lands just before a call blocks, or just before the guest resumes, interrupts
    // nothing. So it comes again: ever more slowly, since it may be disturbing a host function.
    FIRST_DELAY = NANOSECONDS_PER_SECOND / 1000,
    IDLE_TIME_BEFORE_EXIT = NANOSECONDS_PER_SECOND,
};

// Only a holder of threads_lock changes these.
static pthread_cond_t next_wake_moved = PTHREAD_COND_INITIALIZER;
static _Atomic int64_t next_wake = NEVER;
static bool is_running;

// The latest that has come. An outer guest's interrupt must not hide an inner one's deadline.
static int64_t cause_of_alarm(const struct thread *thread, int64_t now) {
    int64_t deadline = thread->deadline;
    int64_t cause =
        deadline <= now && deadline > thread->interrupted_at ? deadline : thread->interrupted_at;
    return cause && thread->id > 0 ? cause : NEVER;
}

bool watchdog_kick(pid_t thread) {
    siginfo_t info = {.si_signo = ARCH_DEADLINE_SIGNAL, .si_code = SI_QUEUE};
    info.si_value.sival_ptr = &is_running;
    return syscall(SYS_rt_tgsigqueueinfo, getpid(), thread, info.si_signo, &info) == 0;
}

UNSANITIZED bool watchdog_sent(const siginfo_t *info) {
    return info->si_code == SI_QUEUE && info->si_value.sival_ptr == &is_running;
}

// Returns when to look at the thread again.
static int64_t attend_to(struct thread *thread, int64_t now) {
    int64_t cause = cause_of_alarm(thread, now);
    if (cause != thread->alarms.cause) {
        thread->alarms.cause = thread->alarms.next = cause;
        thread->alarms.delay = FIRST_DELAY;
    }
    if (thread->alarms.next <= now) {
        thread->is_alerted = true;
        claim_barrier();
        if (cause_of_alarm(thread, now) == cause) // or else it has left, and may not see the alert
            watchdog_kick(thread->id);
        thread->alarms.next = now + thread->alarms.delay;
        thread->alarms.delay *= 2;
    }
    int64_t deadline = thread->deadline;
    bool is_new =
        deadline && thread->id > 0 && (deadline > now || deadline > cause || cause == NEVER);
    return is_new ? earlier(deadline, thread->alarms.next) : thread->alarms.next;
}

static void *watch(void *unused) {
    pthread_setname_np(pthread_self(), "lfi-watchdog");
    pthread_mutex_lock(&threads_lock);
    for (;;) {
        int64_t now = nanoseconds_on(CLOCK_MONOTONIC);
        if (next_wake <= now) {
            next_wake = NEVER; // a thread that we look at too soon will then come for the lock
            claim_barrier();
            int64_t earliest = NEVER;
            for (struct thread *thread = threads; thread; thread = thread->next)
                earliest = earlier(earliest, attend_to(thread, now));
            next_wake = earliest;
        }
        struct timespec until =
            to_timespec(next_wake == NEVER ? now + IDLE_TIME_BEFORE_EXIT : next_wake);
        if (pthread_cond_clockwait(&next_wake_moved, &threads_lock, CLOCK_MONOTONIC, &until) != 0 &&
            next_wake == NEVER)
            break;
    }
    is_running = false;
    pthread_mutex_unlock(&threads_lock);
    return unused;
}

// With the lock held. Returns 0 or an errno.
static int wake_by(int64_t time) {
    if (!is_running) {
        pthread_t thread;
        sigset_t all;
        sigfillset(&all);
        int error = thread_create(&thread, WATCHDOG_STACK_SIZE, &all, watch, NULL);
        if (error)
            return error;
        pthread_detach(thread);
        is_running = true;
    }
    if (time < next_wake) {
        next_wake = time;
        pthread_cond_signal(&next_wake_moved);
    }
    return 0;
}

lfi_error *watchdog_watch(struct thread *thread, int64_t deadline) {
    atomic_store_explicit(&thread->deadline, deadline, memory_order_relaxed);
    claim_light_barrier();
    if (!deadline || deadline >= next_wake)
        return NULL;
    pthread_mutex_lock(&threads_lock);
    int error = wake_by(deadline);
    pthread_mutex_unlock(&threads_lock);
    errno = error;
    return error ? error_from_errno(LFI_ERROR_HOST, "start the thread that watches deadlines")
                 : NULL;
}

void watchdog_interrupt(const lfi_sandbox *sandbox) {
    claim_barrier();
    pthread_mutex_lock(&threads_lock);
    for (struct thread *thread = threads; thread; thread = thread->next) {
        if (thread == this_thread || !claim_is_held(sandbox, thread))
            continue;
        thread->is_alerted = true;
        claim_barrier();
        if (claim_is_held(sandbox, thread)) { // so it will see the alert when it lets go
            thread->interrupted_at = nanoseconds_on(CLOCK_MONOTONIC);
            wake_by(attend_to(thread, thread->interrupted_at)); // at worst there is no repeat
        }
    }
    pthread_mutex_unlock(&threads_lock);
}

void watchdog_take_last_signal(struct thread *thread) {
    pthread_mutex_lock(&threads_lock);
    thread->is_alerted = false;
    thread->interrupted_at = 0;
    pthread_mutex_unlock(&threads_lock);
    syscall(SYS_getpid); // a pending signal is delivered as any call returns
}

void watchdog_forget(void) {
    next_wake_moved = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    next_wake = NEVER;
    is_running = false;
}
