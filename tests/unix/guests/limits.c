// Guests that take all they can. Their script allows 24 processes, 48 threads and 512 MiB.
#include "helpers.h"

#include <sched.h>

enum { PROCESS_LIMIT = 24, THREAD_LIMIT = 48, MEMORY_LIMIT = 512 * MIB };

static long fork_until_refused(bool children_exit) {
    for (long count = 0; count <= PROCESS_LIMIT; count++) {
        pid_t child = fork();
        if (child == 0)
            _exit(!children_exit && idle(NULL));
        if (child < 0) {
            EQUAL(errno, EAGAIN);
            return count;
        }
    }
    abort();
}

static void end_the_others(void) {
    while (kill(-1, SIGKILL) == 0)
        while (wait(NULL) > 0)
            continue;
}

SANDBOX_CASE(processes_count_until_they_are_reaped) {
    for (int round = 0; round < 4; round++) {
        EQUAL(fork_until_refused(round % 2), PROCESS_LIMIT - 1);
        FAILS(syscall(SYS_clone, CLONE_VM | CLONE_VFORK | SIGCHLD, 0, 0, 0, 0), EAGAIN);
        end_the_others();
    }
}

static _Noreturn void fork_bomb(atomic_long *refusals) {
    for (;;)
        if (fork() < 0 && errno == EAGAIN)
            ++*refusals, sched_yield();
}

SANDBOX_CASE(a_fork_bomb) {
    atomic_long *refusals = map_shared(PAGE);
    FORK(fork_bomb(refusals));
    while (*refusals < 100)
        nap();
    end_the_others();
    EQUAL(fork_until_refused(false), PROCESS_LIMIT - 1);
}

SANDBOX_CASE(orphans_do_not_pile_up) {
    for (int round = 0; round < 3 * PROCESS_LIMIT; round++) {
        IN_CHILD(SUCCEEDS(waitid(P_PID, FORK({}), &(siginfo_t){0}, WEXITED | WNOWAIT)));
        IN_CHILD(FORK({}));
        while (kill(-1, 0) == 0)
            sched_yield();
    }
}

static long start_threads_until_refused(void *(*function)(void *)) {
    pthread_t thread;
    long count = 0;
    for (int error; (error = pthread_create(&thread, NULL, function, NULL)) != EAGAIN; count++)
        CHECK(error == 0 && count < THREAD_LIMIT);
    return count;
}

SANDBOX_CASE(a_thread_bomb) {
    for (int round = 0; round < 3; round++)
        IN_CHILD(EQUAL(start_threads_until_refused(idle), THREAD_LIMIT - 2));
    EQUAL(start_threads_until_refused(idle), THREAD_LIMIT - 1);
    FAILS(fork(), EAGAIN);
}

static long take_memory(int sharing) {
    long taken = 0;
    while (mmap(NULL, MIB, RW, sharing | MAP_ANONYMOUS, -1, 0) != MAP_FAILED)
        CHECK((taken += MIB) < MEMORY_LIMIT);
    EQUAL(errno, ENOMEM);
    return taken;
}

static long memory_left(void) {
    long *result = map_shared(PAGE);
    IN_CHILD(*result = take_memory(MAP_PRIVATE));
    long left = *result;
    munmap(result, PAGE);
    return left;
}

ROLE(hold_memory) {
    map_private(100 * MIB);
    raise(SIGSTOP);
}

SANDBOX_CASE(memory_is_counted_for_all_together) {
    long at_first = memory_left();
    for (int kind = 0; kind < 3; kind++) {
        pid_t child = FORK({
            if (kind == 2)
                BECOME("hold_memory");
            (kind ? map_shared : map_private)(100 * MIB);
            raise(SIGSTOP);
        });
        EQUAL(waitpid(child, NULL, WUNTRACED), child);
        CHECK(memory_left() <= at_first - 100 * MIB);
        kill_and_reap(child);
        EQUAL(memory_left(), at_first);
    }
    IN_CHILD(take_memory(MAP_SHARED));
    IN_CHILD(FAILS(mremap(map_private(PAGE), PAGE, MEMORY_LIMIT, MREMAP_MAYMOVE), ENOMEM));
    char *half = map_private(MEMORY_LIMIT / 2);
    FAILS(fork(), ENOMEM);
    munmap(half, MEMORY_LIMIT / 2);
    EQUAL(memory_left(), at_first);
}

SANDBOX_CASE(a_new_program_needs_memory_too) {
    take_memory(MAP_PRIVATE);
    FAILS(execl("/proc/self/exe", "limits", "no_such_case", NULL), ENOMEM);
}

// A page that is left keeps all of a shared area alive, unless the rest is freed.
SANDBOX_CASE(shared_memory_cannot_be_hidden) {
    enum { SIZE = 64 * MIB };
    long hidden = 0;
    for (char *area;
         hidden <= MEMORY_LIMIT &&
         (area = mmap(NULL, SIZE, RW, MAP_SHARED | MAP_ANONYMOUS, -1, 0)) != MAP_FAILED;) {
        area[SIZE - 1] = 1;
        SUCCEEDS(munmap(area + PAGE, SIZE - PAGE));
        char *again = mremap(area, PAGE, SIZE, MREMAP_MAYMOVE);
        if (again == MAP_FAILED || reap(FORK(_exit(again[SIZE - 1]))) != 1)
            return;
        SUCCEEDS(munmap(again + PAGE, SIZE - PAGE));
        hidden += SIZE;
    }
    CHECK(hidden <= MEMORY_LIMIT);
}

SANDBOX_CASE(queued_signals_and_timers_are_bounded) {
    mask(SIG_BLOCK, SIGRTMIN);
    long count = 0;
    while (sigqueue(getpid(), SIGRTMIN, (union sigval){0}) == 0)
        CHECK(++count < 1000000);
    CHECK(errno == EAGAIN && count >= 32);
    timer_t timer;
    for (count = 0; timer_create(CLOCK_MONOTONIC, NULL, &timer) == 0;)
        CHECK(++count < 1000000);
    CHECK(errno == EAGAIN && count >= 32);
}

// Ways never to end, for a timeout or an interrupt to end.

ROLE(fork_for_ever) {
    fork_bomb(map_private(PAGE));
}

ROLE(hand_on_for_ever) {
    FORK(for (;;) if (fork() > 0) _exit(0));
    idle(NULL);
}

ROLE(spin_on_every_thread) {
    sigset_t all;
    memset(&all, -1, sizeof all);
    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &all, NULL, 8);
    for (int i = 0; i < 4; i++)
        start_thread(spin, NULL);
    spin(NULL);
}

ROLE(exec_for_ever) {
    BECOME("exec_for_ever");
}

ROLE(stay_stopped) {
    FORK(raise(SIGSTOP));
    raise(SIGSTOP);
}

ROLE(stay_in_vfork) {
    if (syscall(SYS_clone, CLONE_VM | CLONE_VFORK | SIGCHLD, 0, 0, 0, 0) == 0)
        spin(NULL);
}

ROLE(handle_for_ever) {
    handle(SIGALRM, do_nothing, 0);
    handle(SIGSEGV, do_nothing, 0);
    tick_every(1);
    *(volatile char *)8 = 0;
}

ROLE(converse_for_ever) {
    Pipe there = new_pipe(), back = new_pipe();
    FORK(for (;; send_byte(back.writer)) await_byte(there.reader));
    for (;; await_byte(back.reader))
        send_byte(there.writer);
}

ROLE(block_in_the_host) {
    fork();
    FORK(open("fifo", O_WRONLY));
    await_byte(STDIN_FILENO);
}
