// Threads, futexes and the scheduler.
#include "helpers.h"

#include <lfi_guest.h>
#include <linux/futex.h>
#include <poll.h>
#include <sched.h>
#include <sys/file.h>

enum { THREADS = 6 };

static void run_threads(void *(*function)(void *)) {
    pthread_t threads[THREADS];
    for (long i = 0; i < THREADS; i++)
        threads[i] = start_thread(function, (void *)i);
    EACH(thread, threads)
        join_thread(*thread);
}

static pthread_barrier_t barrier;
static _Thread_local long own_number = -1;
static pthread_key_t key;
static atomic_long total;

static void add_to_total(void *number) {
    total += (long)number;
}

static void *keep_own_state(void *number) {
    pid_t tid = gettid();
    CHECK(own_number == -1 && tid != getpid());
    own_number = (long)number;
    pthread_setspecific(key, number);
    for (long round = 1; round < 200; round++) {
        total += pthread_barrier_wait(&barrier) ? 1000 : 0; // for one thread of each round
        CHECK(own_number == (long)number && gettid() == tid && total >= (round - 1) * 1000);
    }
    return NULL;
}

CASE(thread_local_storage_and_barriers) {
    pthread_key_create(&key, add_to_total);
    pthread_barrier_init(&barrier, NULL, THREADS);
    run_threads(keep_own_state);
    EQUAL(total, 199 * 1000 + THREADS * (THREADS - 1) / 2);
    EQUAL(own_number, -1);
}

static struct shared {
    pthread_mutex_t mutex;
    pthread_cond_t changed;
    sem_t semaphore;
    long count;
} *shared;

static void make_shared(int sharing, int robustness) {
    shared = map_shared(sizeof *shared);
    pthread_mutexattr_t mutex;
    pthread_mutexattr_init(&mutex);
    EQUAL(pthread_mutexattr_setpshared(&mutex, sharing), 0);
    EQUAL(pthread_mutexattr_setrobust(&mutex, robustness), 0);
    pthread_mutex_init(&shared->mutex, &mutex);
    pthread_condattr_t condition;
    pthread_condattr_init(&condition);
    pthread_condattr_setpshared(&condition, sharing);
    pthread_cond_init(&shared->changed, &condition);
    sem_init(&shared->semaphore, sharing, 1);
}

enum { TURNS = 200 };

static void *take_turns(void *number) {
    for (int turn = 0; turn < TURNS; turn++) {
        EQUAL(pthread_mutex_lock(&shared->mutex), 0);
        while (shared->count % THREADS != (long)number)
            EQUAL(pthread_cond_wait(&shared->changed, &shared->mutex), 0);
        shared->count++;
        pthread_cond_broadcast(&shared->changed);
        pthread_mutex_unlock(&shared->mutex);
    }
    return NULL;
}

static void *count_under_the_semaphore(void *unused) {
    for (int turn = 0; turn < TURNS; turn++) {
        wait_for(&shared->semaphore);
        long count = shared->count;
        if (turn % 16 == 0)
            sched_yield();
        shared->count = count + 1;
        sem_post(&shared->semaphore);
    }
    return unused;
}

CASE(locks_between_threads) {
    make_shared(PTHREAD_PROCESS_PRIVATE, PTHREAD_MUTEX_STALLED);
    run_threads(take_turns);
    run_threads(count_under_the_semaphore);
    EQUAL(shared->count, 2 * THREADS * TURNS);
}

CASE(locks_between_processes) {
    make_shared(PTHREAD_PROCESS_SHARED, PTHREAD_MUTEX_STALLED);
    void *(*functions[])(void *) = {take_turns, count_under_the_semaphore};
    EACH(function, functions) {
        pid_t children[THREADS];
        for (long i = 0; i < THREADS; i++)
            children[i] = FORK((*function)((void *)i));
        EACH(child, children)
            EQUAL(reap(*child), 0);
    }
    EQUAL(shared->count, 2 * THREADS * TURNS);
}

static void *lock_and_leave(void *unused) {
    EQUAL(pthread_mutex_lock(&shared->mutex), 0);
    return unused;
}

static void recover_mutex(void) {
    EQUAL(pthread_mutex_lock(&shared->mutex), EOWNERDEAD);
    EQUAL(pthread_mutex_consistent(&shared->mutex), 0);
    EQUAL(pthread_mutex_unlock(&shared->mutex), 0);
}

ROLE(stay_idle) {
    idle(NULL);
}

CASE(robust_mutexes) {
    make_shared(PTHREAD_PROCESS_SHARED, PTHREAD_MUTEX_ROBUST);
    join_thread(start_thread(lock_and_leave, NULL));
    recover_mutex();
    Pipe locked = new_pipe();
    for (int ending = 0; ending < 3; ending++) {
        pid_t child = FORK({
            lock_and_leave(NULL);
            send_byte(locked.writer);
            nap();
            if (ending == 1)
                raise(SIGKILL);
            if (ending == 2)
                BECOME("stay_idle");
        });
        await_byte(locked.reader);
        recover_mutex();
        kill(child, SIGKILL);
        reap(child);
    }
}

static long futex(void *word, int operation, long value, long limit, void *other, long bits) {
    return syscall(SYS_futex, word, operation, value, limit, other, bits);
}

CASE(futex_errors_and_timeouts) {
    int words[2] = {1};
    long soon = (long)&(struct timespec){.tv_nsec = MILLISECOND}, start = nanoseconds_now();
    FAILS(futex(words, FUTEX_WAIT, 1, soon, NULL, 0), ETIMEDOUT);
    CHECK(nanoseconds_now() - start >= MILLISECOND);
    FAILS(futex(words, FUTEX_WAIT_BITSET, 1, soon, NULL, -1), ETIMEDOUT);
    FAILS(futex(words, FUTEX_WAIT_BITSET | FUTEX_CLOCK_REALTIME, 1, soon, NULL, -1), ETIMEDOUT);
    FAILS(futex(words, FUTEX_WAIT, 0, 0, NULL, 0), EAGAIN);
    FAILS(futex(words, FUTEX_CMP_REQUEUE, 1, 1, words + 1, 0), EAGAIN);
    FAILS(futex(words, FUTEX_WAIT_BITSET, 1, 0, NULL, 0), EINVAL);
    FAILS(futex(words, FUTEX_WAIT, 1, (long)&(struct timespec){.tv_nsec = -1}, NULL, 0), EINVAL);
    FAILS(futex((char *)words + 1, FUTEX_WAIT, 0, 0, NULL, 0), EINVAL);
    FAILS(futex(NULL, FUTEX_WAIT, 0, 0, NULL, 0), EFAULT);
    FAILS(futex(words, 99, 0, 0, NULL, 0), ENOSYS);
    EQUAL(futex(words, FUTEX_WAKE, 1, 0, NULL, 0), 0);
}

static void *wait_on_bit_1(void *word) {
    EQUAL(futex(word, FUTEX_WAIT_BITSET, 0, 0, NULL, 2), 0);
    return NULL;
}

// Moves waiters to the next word until there are that many.
static void gather_waiters(int *word, long count) {
    while ((count -= futex(word, FUTEX_CMP_REQUEUE, 0, INT32_MAX, word + 1, 0)) > 0)
        nap();
}

CASE(futex_wakes_as_many_as_asked) {
    int words[2] = {0};
    pthread_t threads[4];
    // SIGCHLD could interrupt a waiter, which would then wait on its first word again.
    sigset_t children;
    sigemptyset(&children);
    sigaddset(&children, SIGCHLD);
    SUCCEEDS(sigprocmask(SIG_BLOCK, &children, NULL));
    EACH(thread, threads)
        *thread = start_thread(wait_on_bit_1, words);
    gather_waiters(words, COUNT(threads));
    EQUAL(futex(words, FUTEX_WAKE, 9, 0, NULL, 0), 0);
    EQUAL(futex(words + 1, FUTEX_WAKE_BITSET, 9, 0, NULL, 1), 0);
    IN_CHILD(EQUAL(futex(words + 1, FUTEX_WAKE, 9, 0, NULL, 0), 0));
    EQUAL(futex(words + 1, FUTEX_WAKE_BITSET, 1, 0, NULL, 2), 1);
    EQUAL(futex(words + 1, FUTEX_WAKE, 9, 0, NULL, 0), 3);
    EACH(thread, threads)
        join_thread(*thread);
}

CASE(a_futex_is_known_by_its_place_in_a_file) {
    int file = open("futex", O_RDWR | O_CREAT | O_TRUNC, 0600);
    SUCCEEDS(ftruncate(file, 2 * PAGE));
    char *whole = mmap(NULL, 2 * PAGE, RW, MAP_SHARED, file, 0);
    pid_t child =
        FORK(wait_on_bit_1(mmap(NULL, PAGE, RW, MAP_SHARED, open("futex", O_RDWR), PAGE)));
    gather_waiters((int *)(whole + PAGE), 1);
    EQUAL(futex(whole + 4, FUTEX_WAKE, 1, 0, NULL, 0), 0);
    EQUAL(futex((char *)map_shared(2 * PAGE) + PAGE + 4, FUTEX_WAKE, 1, 0, NULL, 0), 0);
    EQUAL(futex(whole + PAGE + 4, FUTEX_WAKE, 1, 0, NULL, 0), 1);
    EQUAL(reap(child), 0);
}

// Only the host can make a thread wait for this.
static int open_fifo(void) {
    return open("fifo", O_RDWR);
}

enum { IN_READ, IN_CONDITION, IN_SLEEP, IN_POLL, IN_HOST_READ, IN_LOCK, SPINNING, WAYS_TO_WAIT };

static void hold_the_lock(void) {
    SUCCEEDS(flock(open("lock", O_RDWR | O_CREAT, 0600), LOCK_EX));
}

static void *wait_in_some_way(void *way) {
    static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
    static pthread_cond_t never = PTHREAD_COND_INITIALIZER;
    pthread_cleanup_push(add_to_total, (void *)1);
    if ((long)way >= IN_LOCK) // NOLINTNEXTLINE(cert-pos47-c,concurrency-*)
        pthread_setcanceltype(PTHREAD_CANCEL_ASYNCHRONOUS, NULL);
    switch ((long)way) {
    case IN_READ:
        await_byte(new_pipe().reader);
        break;
    case IN_CONDITION:
        pthread_mutex_lock(&mutex);
        for (;;)
            pthread_cond_wait(&never, &mutex);
    case IN_SLEEP:
        sleep(1000);
        break;
    case IN_POLL:
        poll(&(struct pollfd){open_fifo(), POLLIN, 0}, 1, -1);
        break;
    case IN_HOST_READ:
        await_byte(open_fifo());
        break;
    case IN_LOCK:
        hold_the_lock();
        break;
    default:
        spin(NULL);
    }
    pthread_cleanup_pop(false);
    abort();
}

CASE(cancellation) {
    hold_the_lock();
    for (long way = 0; way < WAYS_TO_WAIT; way++) {
        pthread_t thread = start_thread(wait_in_some_way, (void *)way);
        nap();
        EQUAL(pthread_cancel(thread), 0);
        CHECK(join_thread(thread) == PTHREAD_CANCELED);
        EQUAL(total, way + 1);
    }
}

static void start_waiters(void) {
    for (long way = 0; way < WAYS_TO_WAIT; way++)
        start_thread(wait_in_some_way, (void *)way);
    nap();
}

ROLE(exit_with_4) {
    _exit(4);
}

CASE(a_process_ends_whatever_its_threads_do) {
    hold_the_lock();
    ENDS_WITH(3, (start_waiters(), _exit(3)));
    ENDS_WITH(4, (start_waiters(), BECOME("exit_with_4")));
    ENDS_WITH(128 + SIGABRT, (start_waiters(), abort()));
    pid_t child = FORK((start_waiters(), raise(SIGSTOP)));
    EQUAL(waitpid(child, NULL, WUNTRACED), child);
    kill_and_reap(child);
    start_waiters();
}

static void *read_a_byte(void *descriptor) {
    await_byte((int)(long)descriptor);
    return NULL;
}

CASE(threads_blocked_in_the_host_stall_nobody) {
    long fifo = open_fifo();
    pthread_t readers[THREADS];
    EACH(reader, readers)
        *reader = start_thread(read_a_byte, (void *)fifo);
    locks_between_threads();
    IN_CHILD(nap());
    EACH(reader, readers)
        send_byte((int)fifo);
    EACH(reader, readers)
        join_thread(*reader);
}

// Its script keeps standard input open and empty.
ROLE(work_while_one_reads_standard_input) {
    start_thread(read_a_byte, STDIN_FILENO);
    FORK(await_byte(STDIN_FILENO));
    locks_between_processes();
}

static void *outlive(void *first) {
    join_thread((pthread_t)first);
    kill(getpid(), SIGUSR1);
    IN_CHILD({});
    pass_case();
}

CASE(the_first_thread_may_leave_first) {
    handle(SIGUSR1, do_nothing, 0);
    start_thread(outlive, (void *)pthread_self());
    pthread_exit(NULL);
}

static void *post(void *semaphore) {
    sem_post(semaphore);
    return NULL;
}

// Such a thread unmaps its own stack before it exits. There are more than the limit allows at once.
CASE(detached_threads) {
    sem_t done;
    sem_init(&done, 0, 0);
    for (long round = rounds(2000); round > 0; round--) {
        pthread_detach(start_thread(post, &done));
        wait_for(&done);
    }
}

// Each spins, with no call, until every other has run.
static void spin_in_turn(atomic_long *turn, long number, long count) {
    while (*turn != number)
        continue;
    for (++*turn; *turn != count;)
        continue;
}

static void *spin_in_turn_as_a_thread(void *number) {
    spin_in_turn(&total, THREADS - 1 - (long)number, THREADS);
    return NULL;
}

CASE(more_spinners_than_cores) {
    run_threads(spin_in_turn_as_a_thread);
    atomic_long *turn = map_shared(PAGE);
    for (long i = 1; i < THREADS; i++)
        FORK(spin_in_turn(turn, THREADS - i, THREADS));
    spin_in_turn(turn, 0, THREADS);
}

// A pair that always has work for each other must not keep a sleeper from its turn.
CASE(a_busy_pair_starves_nobody) {
    Pipe there = new_pipe(), back = new_pipe();
    pid_t pair[] = {
        FORK(for (;; send_byte(back.writer)) await_byte(there.reader)),
        FORK(for (;; await_byte(back.reader)) send_byte(there.writer))
    };
    for (int round = 0; round < 5; round++)
        IN_CHILD(nap());
    EACH(child, pair)
        kill_and_reap(*child);
}

static long reading_of(clockid_t clock) {
    struct timespec time;
    SUCCEEDS(clock_gettime(clock, &time));
    return time.tv_sec * 1000 * MILLISECOND + time.tv_nsec;
}

static void *work_for_50_milliseconds(void *unused) {
    for (long last = 0, now; last < 50 * MILLISECOND; last = now) {
        for (volatile int i = 0; i < 100000; i++)
            continue;
        CHECK((now = reading_of(CLOCK_THREAD_CPUTIME_ID)) >= last);
    }
    return unused;
}

CASE(processor_time_clocks) {
    long process = reading_of(CLOCK_PROCESS_CPUTIME_ID), own = reading_of(CLOCK_THREAD_CPUTIME_ID);
    join_thread(start_thread(work_for_50_milliseconds, NULL));
    own = reading_of(CLOCK_THREAD_CPUTIME_ID) - own;
    CHECK(reading_of(CLOCK_PROCESS_CPUTIME_ID) - process >= own + 40 * MILLISECOND);

    // Neither a child's work nor sleep counts.
    int attempts = 0;
    do {
        CHECK(++attempts < 20);
        process = reading_of(CLOCK_PROCESS_CPUTIME_ID);
        IN_CHILD(work_for_50_milliseconds(NULL));
        sleep_for(50 * MILLISECOND);
    } while (reading_of(CLOCK_PROCESS_CPUTIME_ID) - process >= 45 * MILLISECOND);
}

static void yield_in_turn(atomic_long *turn, long parity, pid_t other) {
    for (long handovers = 0; *turn < 2000 || handovers == 0;) {
        if (*turn % 2 == parity)
            ++*turn;
        long result = lfi_yield(other);
        CHECK(result == 0 || errno == EAGAIN);
        handovers += result == 0;
    }
}

SANDBOX_CASE(yielding) {
    atomic_long *turn = map_shared(PAGE);
    pid_t child = FORK(for (;;) yield_in_turn(turn, 1, getppid()));
    yield_in_turn(turn, 0, child);
    kill(child, SIGSTOP);
    EQUAL(waitpid(child, NULL, WUNTRACED), child);
    FAILS(lfi_yield(child), EAGAIN);
    kill_and_reap(child);
    int absent[] = {child, -1, INT32_MAX, INT32_MIN};
    EACH(pid, absent)
        FAILS(lfi_yield(*pid), ESRCH);
}
