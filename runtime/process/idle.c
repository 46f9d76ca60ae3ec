#include "process/idle.h"

#include <linux/futex.h>
#include <sys/syscall.h>

#include "process/scheduler.h"
#include "process/workers.h"

enum {
    GRACE = 3 * MICROSECOND,      // how long a ready task is left for its waker's worker
    PATIENCE = 200 * MICROSECOND, // or, if every core is busy, for any worker
    SPIN_TIME = 50 * MICROSECOND, // about what it costs to sleep and be woken
    FIRST_NAP = 25 * MICROSECOND,
    LONGEST_NAP = 400 * MICROSECOND,
};

// Ends early if the worker is kicked, or is poked after it read `pokes`.
static void sleep_until(struct worker *worker, unsigned pokes, int64_t deadline) {
    struct timespec time = to_timespec(deadline);
    arch_system_call(&is_kicked,
                     (const long[7]){SYS_futex, (long)&worker->pokes, FUTEX_WAIT_BITSET_PRIVATE,
                                     pokes, deadline == NEVER ? 0 : (long)&time, 0,
                                     FUTEX_BITSET_MATCH_ANY});
}

static void choose_scout(struct system *system) {
    PUBLISH(system->scout, list_is_empty(&system->idle)
                               ? NULL
                               : CONTAINER(system->idle.next, struct worker, in_idle_list));
    system->is_watched = false;
    system->watched_until = NEVER;
}

static void join_idle_list(struct worker *worker) {
    list_insert_before(worker->system->idle.next, &worker->in_idle_list);
    choose_scout(worker->system);
}

void idle_call_scout(struct worker *caller) {
    struct system *system = caller->system;
    int saved_errno = errno;
    struct worker *scout = PEEK(system->scout);
    struct worker *started = scout ? NULL : worker_start(caller);
    if (scout)
        worker_poke(scout);
    if (started)
        join_idle_list(started);
    system->is_watched = true;
    PUBLISH(system->epoch, PEEK(system->epoch) + 1);
    errno = saved_errno;
}

// Watching, without the lock ----------------------------------------------------------------------

static bool has_spare_core(struct system *system) {
    return PEEK(system->busy_workers) < system->cores;
}

static int64_t spin_until(int64_t deadline) {
    int64_t now;
    while ((now = nanoseconds_on(CLOCK_MONOTONIC)) < deadline)
        arch_pause();
    return now;
}

static bool has_other_business(struct worker *worker, int64_t now) {
    struct system *system = worker->system;
    return is_kicked || PEEK(system->scout) != worker || now >= PEEK(system->next_timer) ||
           sandbox_is_ending(system->sandbox);
}

// Returns the ticket of a task that has waited too long. Returns 0 when there is anything else to
// do, or nothing has happened for a while.
static uint64_t watch(struct worker *worker) {
    struct system *system = worker->system;
    int64_t now = nanoseconds_on(CLOCK_MONOTONIC), spin_end = now + SPIN_TIME, stuck_since = now;
    uint64_t stuck = 0;
    for (int64_t nap = FIRST_NAP;;) {
        unsigned pokes = worker->pokes;
        uint64_t last = PEEK(system->last_ticket), first = PEEK(system->first_ticket);
        PUBLISH(system->epoch, PEEK(system->epoch) + 1);
        if (first != stuck) {
            stuck = first;
            stuck_since = now;
        }
        if (first && now - stuck_since >= PATIENCE)
            return first;
        bool is_patient = first && first == last && first == PEEK(system->patient_ticket);
        bool is_eager = has_spare_core(system) && !is_patient;
        bool spins = is_eager && now < spin_end && system->cores > 1;
        if (spins || (first && is_eager)) {
            now = spin_until(now + GRACE);
            first = PEEK(system->first_ticket);
            if (first && first <= last)
                return first;
        }
        if (!spins) {
            int64_t next_look = first ? earlier(now + nap, stuck_since + PATIENCE) : now + nap;
            sleep_until(worker, pokes, earlier(next_look, PEEK(system->next_timer)));
            now = nanoseconds_on(CLOCK_MONOTONIC);
            nap = earlier(2 * nap, LONGEST_NAP);
            if (!PEEK(system->first_ticket) && PEEK(system->last_ticket) == last)
                return 0;
        }
        if (has_other_business(worker, now))
            return 0;
    }
}

// With the lock -----------------------------------------------------------------------------------

// Returns whether to take the first ready task.
static bool scout(struct worker *worker, bool *is_quiet) {
    struct system *system = worker->system;
    uint64_t last = PEEK(system->last_ticket);
    if (PEEK(system->next_timer) != NEVER)
        timers_expire(system, nanoseconds_on(CLOCK_MONOTONIC));
    if (PEEK(system->last_ticket) != last) // it has no waker to wait for
        return true;
    system->is_watched = PEEK(system->first_ticket) || (!*is_quiet && PEEK(system->busy_workers));
    int64_t deadline = system->watched_until = PEEK(system->next_timer);
    bool is_watched = system->is_watched;
    unsigned pokes = worker->pokes;
    worker_unlock(worker);
    if (!is_watched)
        sleep_until(worker, pokes, deadline);
    // After a poke it watches straight away: taking the lock could cost its owner the bias.
    is_watched |= worker->pokes != pokes;
    uint64_t overdue = is_watched ? watch(worker) : 0;
    worker_lock(worker);
    *is_quiet = !overdue;
    return overdue && PEEK(system->first_ticket) == overdue;
}

struct task *idle_wait_for_task(struct worker *worker) {
    struct system *system = worker->system;
    if (!is_linked(&worker->in_idle_list))
        join_idle_list(worker);
    bool is_quiet = false, has_task = false;
    while (!has_task && worker_is_wanted(worker)) {
        if (PEEK(system->scout) == worker) {
            has_task = scout(worker, &is_quiet);
            continue;
        }
        unsigned pokes = worker->pokes;
        worker_unlock(worker);
        sleep_until(worker, pokes, NEVER);
        worker_lock(worker);
        is_quiet = false;
    }
    bool was_scout = PEEK(system->scout) == worker;
    list_remove(&worker->in_idle_list);
    if (was_scout)
        choose_scout(system);
    if (!has_task)
        return NULL;
    struct task *task = scheduler_first_ready(system);
    scheduler_reserve(worker, task);
    return task;
}
