#include "process/workers.h"

#include <linux/futex.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "error.h"
#include "process/scheduler.h"
#include "process/serve.h"
#include "signal_chain.h"
#include "watchdog.h"

#define WORKER_STACK_SIZE (512 * KIB)

static void kick_again(struct timer *timer) {
    worker_kick(CONTAINER(timer, struct worker, kick_timer));
}

// Sending fails while the host's user has too many signals queued.
void worker_kick(struct worker *worker) {
    if (!worker || worker->has_kick_coming || !worker->thread_id)
        return;
    worker->has_kick_coming = watchdog_kick(worker->thread_id);
    worker->kick_timer.expire = kick_again;
    if (!worker->has_kick_coming)
        timer_start(worker->system, &worker->kick_timer,
                    deadline_of(MILLISECOND, CLOCK_MONOTONIC, false));
}

void worker_poke(struct worker *worker) {
    worker->pokes++;
    syscall(SYS_futex, &worker->pokes, FUTEX_WAKE_PRIVATE, 1);
}

static void stop_others(struct worker *self) {
    self->system->is_over = true;
    for (struct worker *worker = self->system->workers; worker; worker = worker->next) {
        worker->has_kick_coming = false;
        if (worker != self && is_linked(&worker->in_idle_list))
            worker_poke(worker);
        else if (worker != self)
            worker_kick(worker);
    }
}

bool worker_hear_news(struct worker *worker) {
    lfi_sandbox *sandbox = worker->system->sandbox;
    if (is_kicked) {
        is_kicked = worker->has_kick_coming = false;
        atomic_signal_fence(memory_order_seq_cst);
        mailbox_deliver(sandbox);
    }
    if (sandbox_is_ending(sandbox) && !worker->system->is_over)
        stop_others(worker);
    return !worker->system->is_over;
}

// Clocks and cores --------------------------------------------------------------------------------

void worker_account(struct worker *worker, struct task *task) {
    clockid_t clock = CLOCK_THREAD_CPUTIME_ID;
    pthread_getcpuclockid(worker->thread, &clock);
    int64_t now = nanoseconds_on(clock);
    if (task)
        task->clock.total += now - worker->thread_time;
    worker->thread_time = now;
    worker->epoch = PEEK(worker->system->epoch);
}

// A guest's core n is the nth that the run's own thread may use.
void worker_set_affinity(struct worker *worker, uint64_t affinity) {
    cpu_set_t set = worker->system->host_affinity;
    uint64_t rest = affinity;
    for (int core = 0; affinity && core < CPU_SETSIZE; core++) {
        if (!CPU_ISSET(core, &set))
            continue;
        if (!(rest & 1))
            CPU_CLR(core, &set);
        rest >>= 1;
    }
    sched_setaffinity(0, sizeof set, &set);
    worker->affinity = affinity;
}

// Life --------------------------------------------------------------------------------------------

// Without it the ready tasks might wait for ever.
static void fail_to_grow(struct system *system, lfi_error *error) {
    if (sandbox_end(system->sandbox, ENDED_BY_HOST_ERROR, 0))
        system->sandbox->ending.host_error = error;
    else
        lfi_error_free(error);
}

void worker_work(struct worker *worker) {
    working_for = worker->system->sandbox;
    worker_lock(worker);
    worker->thread_id = this_thread->id;
    struct task *task = serve_first(worker);
    if (task)
        arch_run(&task->cpu);
    worker_lock(worker);
    worker->thread_id = 0;
    worker_unlock(worker);
    running = NULL;
}

static void *work(void *argument) {
    struct worker *worker = argument;
    pthread_setname_np(pthread_self(), "lfi-worker");
    lfi_error *error = thread_self() ? thread_prepare() : error_out_of_memory();
    if (!error) {
        worker_work(worker);
        return NULL;
    }
    worker_lock(worker);
    fail_to_grow(worker->system, error);
    worker_hear_news(worker);
    worker_unlock(worker);
    return NULL;
}

// The host's signals go to the host's own threads. But Linux lets a background thread that blocks
// SIGTTOU change the terminal, and fails its reads if it blocks SIGTTIN. And one that blocks
// SIGCONT can stop the host again before any other has taken that signal, which is then lost.
static int create_thread(struct worker *worker) {
    sigset_t mask, inherited = {0};
    real_sigmask(SIG_BLOCK, NULL, &inherited);
    sigfillset(&mask);
    const uint64_t job_control = SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU) | SIGNAL_BIT(SIGCONT);
    mask.__val[0] &= inherited.__val[0] | ~job_control;
    struct float_state modes; // which the thread would inherit
    arch_set_modes_aside(&modes);
    int error = thread_create(&worker->thread, WORKER_STACK_SIZE, &mask, work, worker);
    arch_take_modes_back(&modes);
    return error;
}

struct worker *worker_start(struct worker *parent) {
    struct system *system = parent->system;
    if (sandbox_is_ending(system->sandbox))
        return NULL;
    struct worker *worker = aligned_alloc(alignof(struct worker), sizeof *worker);
    if (worker)
        *worker = (struct worker){
            .system = system, .affinity = parent->affinity, .next = system->workers};
    errno = worker ? create_thread(worker) : ENOMEM;
    if (!errno)
        return system->workers = worker;
    fail_to_grow(system, error_from_errno(LFI_ERROR_HOST, "start a thread for the guest"));
    free(worker);
    stop_others(parent);
    is_kicked = true;
    return NULL;
}

// A kick can fail to be sent, and a tracer can block just after one.
void workers_join(struct worker *first) {
    struct system *system = first->system;
    for (struct worker *worker = system->workers; worker != first; worker = worker->next) {
        for (;;) {
            struct timespec until = to_timespec(nanoseconds_on(CLOCK_REALTIME) + MILLISECOND);
            if (pthread_timedjoin_np(worker->thread, NULL, &until) == 0)
                break;
            worker_lock(first);
            stop_others(first);
            worker_unlock(first);
        }
    }
    worker_lock(first); // which takes the bias from any of them
    while (system->workers != first) {
        struct worker *worker = system->workers;
        system->workers = worker->next;
        list_remove(&worker->kick_timer.link);
        free(worker);
    }
    PUBLISH(system->scout, NULL);
    worker_unlock(first);
}
