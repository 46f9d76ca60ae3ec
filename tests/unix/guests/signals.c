// Masks, queues, handlers, timers, and calls that signals interrupt.
#include "helpers.h"

#include <poll.h>
#include <setjmp.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/select.h>
#include <sys/socket.h>

static atomic_int deliveries;
static siginfo_t received[64];
static sigjmp_buf escape;

static void record(int number, siginfo_t *info, void *context) {
    (void)context;
    CHECK(info->si_signo == number);
    received[deliveries++ % COUNT(received)] = *info;
}

static void record_and_escape(int number, siginfo_t *info, void *context) {
    record(number, info, context);
    siglongjmp(escape, 1);
}

CASE(default_actions) {
    for (int number = 1; number < 32; number++) {
        if (number >= SIGSTOP && number <= SIGTTOU)
            continue;
        bool is_harmless =
            number == SIGCHLD || number == SIGCONT || number == SIGURG || number == SIGWINCH;
        ENDS_WITH(is_harmless ? 0 : 128 + number, {
            signal(number, SIG_DFL);
            kill(getpid(), number);
        });
    }
}

// Among them are those that the runtime uses for itself.
CASE(every_signal_can_be_handled) {
    for (int number = 1; number <= SIGRTMAX; number = number == 31 ? SIGRTMIN : number + 1) {
        if (number == SIGKILL || number == SIGSTOP)
            continue;
        deliveries = 0;
        handle_with_context(number, record, 0);
        kill(getpid(), number);
        raise(number);
        CHECK(deliveries == 2 && received[0].si_code == SI_USER && received[1].si_code == SI_TKILL);
        CHECK(received[0].si_pid == getpid() && received[0].si_uid == getuid());
    }
}

CASE(bad_signal_calls) {
    struct sigaction action = {.sa_handler = do_nothing};
    FAILS(sigaction(SIGKILL, &action, NULL), EINVAL);
    FAILS(sigaction(SIGSTOP, &action, NULL), EINVAL);
    FAILS(syscall(SYS_rt_sigaction, 65, NULL, NULL, 8), EINVAL);
    FAILS(syscall(SYS_rt_sigaction, 0, NULL, NULL, 8), EINVAL);
    FAILS(syscall(SYS_rt_sigaction, SIGINT, NULL, NULL, 16), EINVAL);
    FAILS(syscall(SYS_rt_sigaction, SIGINT, 8, NULL, 8), EFAULT);
    FAILS(syscall(SYS_rt_sigprocmask, 9, &action, NULL, 8), EINVAL);
    FAILS(kill(getpid(), 65), EINVAL);
    FAILS(kill(getpid(), -1), EINVAL);
    FAILS(sigaltstack(&(stack_t){.ss_sp = &action, .ss_size = 100}, NULL), ENOMEM);
    mask(SIG_BLOCK, SIGKILL);
    mask(SIG_BLOCK, SIGSTOP);
    CHECK(!is_blocked(SIGKILL) && !is_blocked(SIGSTOP));
    IN_CHILD({
        FAILS(syscall(SYS_tgkill, getpid(), getppid(), 0), ESRCH);
        siginfo_t from_the_kernel = {.si_code = SI_KERNEL};
        FAILS(syscall(SYS_rt_sigqueueinfo, getppid(), SIGURG, &from_the_kernel), EPERM);
    });
}

CASE(plain_signals_merge_and_real_time_ones_queue) {
    handle_with_context(SIGUSR1, record, 0);
    handle_with_context(SIGRTMIN, record, 0);
    mask(SIG_BLOCK, SIGUSR1);
    mask(SIG_BLOCK, SIGRTMIN);
    IN_CHILD({
        for (int i = 0; i < 20; i++) {
            SUCCEEDS(sigqueue(getppid(), SIGUSR1, (union sigval){i + 100}));
            SUCCEEDS(sigqueue(getppid(), SIGRTMIN, (union sigval){i}));
        }
    });
    CHECK(deliveries == 0 && is_pending(SIGUSR1) && is_pending(SIGRTMIN));
    mask(SIG_UNBLOCK, SIGRTMIN);
    mask(SIG_UNBLOCK, SIGUSR1);
    EQUAL(deliveries, 21);
    for (int i = 0; i < 20; i++)
        CHECK(received[i].si_value.sival_int == i && received[i].si_code == SI_QUEUE);
    EQUAL(received[20].si_value.sival_int, 100);
}

CASE(waiting_takes_the_lowest_first) {
    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    int numbers[] = {SIGHUP, SIGWINCH, SIGRTMIN, SIGRTMIN + 1};
    for (size_t i = COUNT(numbers); i-- > 0;)
        kill(getpid(), numbers[i]);
    EACH(number, numbers)
        EQUAL(sigtimedwait(&all, NULL, &(struct timespec){0}), *number);
    FAILS(sigtimedwait(&all, NULL, &(struct timespec){.tv_nsec = MILLISECOND}), EAGAIN);
    raise(SIGHUP);
    signal(SIGHUP, SIG_IGN);
    CHECK(!is_pending(SIGHUP));
}

static int depth, deepest;

static void raise_again(int number) {
    CHECK(is_blocked(SIGUSR2));
    deepest = ++depth > deepest ? depth : deepest;
    if (++deliveries < 50)
        raise(number);
    mask(SIG_BLOCK, SIGTERM);
    depth--;
}

CASE(handlers_nest_only_if_asked) {
    for (int nests = 0; nests < 2; nests++) {
        struct sigaction action = {.sa_handler = raise_again,
                                   .sa_mask = set_of(SIGUSR2),
                                   .sa_flags = nests ? SA_NODEFER : 0};
        sigaction(SIGUSR1, &action, NULL);
        deliveries = 0;
        raise(SIGUSR1);
        CHECK(deliveries == 50 && deepest == (nests ? 50 : 1));
        CHECK(!is_blocked(SIGUSR1) && !is_blocked(SIGUSR2) && !is_blocked(SIGTERM));
    }
}

CASE(a_handler_for_one_use) {
    ENDS_WITH(128 + SIGUSR1, {
        handle_with_context(SIGUSR1, record, (int)SA_RESETHAND);
        raise(SIGUSR1);
        EQUAL(deliveries, 1);
        raise(SIGUSR1);
    });
}

CASE(calls_that_swap_the_mask) {
    handle_with_context(SIGUSR1, record, SA_RESTART);
    mask(SIG_BLOCK, SIGUSR1);
    sigset_t during = set_of(SIGUSR2);
    raise(SIGUSR1);
    FAILS(sigsuspend(&during), EINTR);
    raise(SIGUSR1);
    FAILS(ppoll(NULL, 0, NULL, &during), EINTR);
    pid_t child = FORK((nap(), kill(getppid(), SIGUSR1)));
    FAILS(pselect(0, NULL, NULL, NULL, NULL, &during), EINTR);
    CHECK(deliveries == 3 && is_blocked(SIGUSR1) && !is_blocked(SIGUSR2));
    EQUAL(reap(child), 0);
}

// Each call blocks until `release` has run.
static Pipe empty, full, to_child;
static int sockets[2], fifo, held_lock, wanted_lock, futex_word;
static pid_t waiting_child;
static char buffer[4096];

static void prepare_to_block(void) {
    empty = new_pipe(), full = new_pipe(), to_child = new_pipe();
    fcntl(full.writer, F_SETFL, O_NONBLOCK);
    while (write(full.writer, buffer, sizeof buffer) > 0)
        continue;
    fcntl(full.writer, F_SETFL, 0);
    waiting_child = FORK((close(to_child.writer), read(to_child.reader, buffer, 1)));
    SUCCEEDS(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets));
    SUCCEEDS(fifo = open("fifo", O_RDWR));
    SUCCEEDS(flock(held_lock = open("lock", O_RDWR | O_CREAT, 0600), LOCK_EX));
    wanted_lock = open("lock", O_RDWR);
}

static void release(void) {
    send_byte(empty.writer);
    send_byte(sockets[1]);
    send_byte(fifo);
    send_byte(to_child.writer);
    EQUAL(read(full.reader, buffer, sizeof buffer), sizeof buffer);
    flock(held_lock, LOCK_UN);
    futex_word = 1;
}

enum { RESTARTABLE_CALLS = 8, BLOCKING_CALLS = 14 };

static long block_in(int call) {
    sigset_t set = set_of(SIGUSR2);
    struct timespec long_time = {.tv_sec = 1000};
    switch (call) {
    case 0:
        return read(empty.reader, buffer, 1);
    case 1:
        return write(full.writer, buffer, 1);
    case 2:
        return recv(sockets[0], buffer, 1, 0);
    case 3:
        return read(fifo, buffer, 1);
    case 4:
        return waitpid(waiting_child, NULL, 0);
    case 5:
        return waitid(P_ALL, 0, &(siginfo_t){0}, WEXITED);
    case 6:
        return flock(wanted_lock, LOCK_EX);
    case 7:
        return syscall(SYS_futex, &futex_word, 0, 0, NULL) && errno != EAGAIN ? -1 : 0;
    case 8:
        return nanosleep(&long_time, NULL);
    case 9:
        return pause();
    case 10:
        return poll(&(struct pollfd){empty.reader, POLLIN, 0}, 1, -1);
    case 11:
        return select(0, NULL, NULL, NULL, NULL);
    case 12:
        return epoll_wait(epoll_create1(0), &(struct epoll_event){0}, 1, -1);
    default: // musl's sigtimedwait hides EINTR
        return syscall(SYS_rt_sigtimedwait, &set, NULL, &long_time, 8);
    }
}

CASE(blocked_calls_are_interrupted) {
    prepare_to_block();
    for (int call = 0; call < BLOCKING_CALLS; call++) {
        handle(SIGALRM, do_nothing, call < RESTARTABLE_CALLS ? 0 : SA_RESTART);
        tick_every(2000);
        FAILS(block_in(call), EINTR);
    }
    tick_every(0);
}

CASE(blocked_calls_stop_and_die) {
    prepare_to_block();
    for (int call = 0; call < BLOCKING_CALLS; call++) {
        pid_t child = FORK({
            waiting_child = FORK((close(to_child.writer), read(to_child.reader, buffer, 1)));
            for (;;)
                block_in(call);
        });
        nap();
        kill(child, SIGSTOP);
        EQUAL(waitpid(child, NULL, WUNTRACED), child);
        kill(child, SIGCONT);
        nap();
        kill(child, SIGTERM);
        EQUAL(reap(child), 128 + SIGTERM);
    }
}

static void release_at_the_third(int number) {
    (void)number;
    if (++deliveries == 3)
        release();
}

CASE(blocked_calls_restart) {
    for (int call = 0; call < RESTARTABLE_CALLS; call++) {
        IN_CHILD({
            prepare_to_block();
            handle(SIGALRM, release_at_the_third, SA_RESTART);
            tick_every(2000);
            SUCCEEDS(block_in(call));
            CHECK(deliveries >= 3);
        });
    }
}

CASE(signals_with_no_handler_interrupt_nothing) {
    signal(SIGALRM, SIG_IGN);
    tick_every(1000);
    FORK({});
    long start = nanoseconds_now();
    SUCCEEDS(usleep(5000));
    EQUAL(poll(NULL, 0, 5), 0);
    CHECK(nanoseconds_now() - start >= 10 * MILLISECOND);
}

CASE(an_interrupted_call_says_how_far_it_got) {
    handle(SIGALRM, do_nothing, SA_RESTART);
    tick_every(2000);
    struct timespec left;
    FAILS(nanosleep(&(struct timespec){.tv_sec = 1000}, &left), EINTR);
    CHECK(left.tv_sec > 0 && left.tv_sec <= 1000);
    long written = write(new_pipe().writer, map_private(8 * MIB), 8 * MIB);
    CHECK(written > 0 && written < 8 * MIB);
}

static char *signal_stack;

static void check_on_signal_stack(int number, siginfo_t *info, void *context) {
    stack_t stack;
    CHECK((size_t)((char *)&stack - signal_stack) < SIGNAL_STACK_SIZE);
    CHECK((size_t)((char *)context - signal_stack) < SIGNAL_STACK_SIZE);
    CHECK(((ucontext_t *)context)->uc_stack.ss_sp == signal_stack);
    CHECK(sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_ONSTACK);
    FAILS(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL), EPERM);
    raise(SIGUSR1);
    record_and_escape(number, info, context);
}

__attribute__((noinline)) static int recurse(volatile const char *outer) {
    volatile char frame[1000] = {1};
    return *outer ? recurse(frame) + frame[1] : 0;
}

static void *overflow_twice(void *unused) {
    signal_stack = use_signal_stack();
    for (int round = 0; round < 2; round++)
        if (!sigsetjmp(escape, true))
            recurse("x");
    return unused;
}

CASE(stack_overflow_is_caught_on_a_signal_stack) {
    handle(SIGUSR1, do_nothing, SA_ONSTACK);
    handle_with_context(SIGSEGV, check_on_signal_stack, SA_ONSTACK);
    ENDS_WITH(128 + SIGSEGV, recurse("x"));
    overflow_twice(NULL);
    join_thread(start_thread(overflow_twice, NULL));
    EQUAL(deliveries, 4);
}

static void fault(int number) {
    *(volatile int *)8 = number;
}

CASE(faults_that_cannot_be_handled) {
    ENDS_WITH(128 + SIGSEGV, (handle(SIGSEGV, SIG_IGN, 0), fault(0)));
    ENDS_WITH(128 + SIGSEGV, (handle(SIGSEGV, fault, 0), fault(0)));
    ENDS_WITH(128 + SIGSEGV, (handle(SIGSEGV, _exit, 0), mask(SIG_BLOCK, SIGSEGV), fault(0)));
    ENDS_WITH(128 + SIGSEGV, {
        use_signal_stack();
        handle(SIGSEGV, fault, SA_NODEFER | SA_ONSTACK);
        fault(0);
    });
    ENDS_WITH(128 + SIGSEGV, (handle(SIGUSR1, (void (*)(int))buffer, 0), raise(SIGUSR1)));
}

#define CAUGHT(number, code, address, action)                                                      \
    do {                                                                                           \
        deliveries = 0;                                                                            \
        if (!sigsetjmp(escape, true))                                                              \
            (void)(action);                                                                        \
        CHECK(deliveries == 1 && received[0].si_signo == (number));                                \
        EQUAL(received[0].si_code, code);                                                          \
        EQUAL(received[0].si_addr, address);                                                       \
    } while (0)

CASE(faults_are_described) {
    handle_with_context(SIGSEGV, record_and_escape, 0);
    volatile char *area = map_private(2 * PAGE);
    mprotect((char *)area, PAGE, PROT_READ);
    munmap((char *)area + PAGE, PAGE);
    CAUGHT(SIGSEGV, SEGV_MAPERR, 8, fault(0));
    CAUGHT(SIGSEGV, SEGV_ACCERR, area + 3, area[3] = 1);
    CAUGHT(SIGSEGV, SEGV_MAPERR, area + PAGE + 1, area[PAGE + 1]);
    CAUGHT(SIGSEGV, SEGV_ACCERR, area, ((void (*)(void))area)());
}

// Whatever the runtime keeps for a handler must not pile up.
CASE(handlers_need_not_return) {
    handle_with_context(SIGUSR1, record_and_escape, 0);
    long count = rounds(20000);
    sigsetjmp(escape, true);
    if (deliveries < count)
        raise(SIGUSR1);
    EQUAL(deliveries, count);
}

static void allow_the_page(int number, siginfo_t *info, void *context) {
    record(number, info, context);
    SUCCEEDS(mprotect((void *)((long)info->si_addr & -PAGE), PAGE, RW));
}

CASE(a_handler_may_mend_a_fault) {
    enum { PAGES = 24 };
    handle_with_context(SIGSEGV, allow_the_page, 0);
    char *expected = map_private(PAGES * PAGE), *from = map_private(PAGES * PAGE);
    for (long i = 0; i < PAGES * PAGE; i++)
        from[i] = expected[i] = (char)(i % 251);
    long sizes[] = {1, 24, 100, 1000, 3 * PAGE, (PAGES - 2) * PAGE};
    EACH(size, sizes) {
        char *to = map_private(PAGES * PAGE);
        mprotect(from, PAGES * PAGE, PROT_NONE);
        mprotect(to, PAGES * PAGE, PROT_NONE);
        deliveries = 0;
        memcpy(to + PAGE - 9, from + PAGE - 5, *size);
        CHECK(deliveries >= 2 && memcmp(to + PAGE - 9, expected + PAGE - 5, *size) == 0);
        CHECK(to[PAGE - 10] == 0 && to[PAGE - 9 + *size] == 0);
    }
}

static volatile pid_t forked_in_handler = -1;

static void fork_here(int number) {
    (void)number;
    forked_in_handler = fork();
}

CASE(a_child_returns_from_its_parents_handler) {
    handle(SIGALRM, fork_here, 0);
    ualarm(1000, 0);
    while (forked_in_handler < 0)
        continue;
    if (forked_in_handler == 0)
        _exit(is_blocked(SIGALRM) ? 1 : 9);
    EQUAL(reap(forked_in_handler), 9);
}

static atomic_int handled_by;

static void note_thread(int number) {
    (void)number;
    handled_by = gettid();
}

static void *spin_until_handled(void *unused) {
    mask(SIG_UNBLOCK, SIGUSR1);
    while (!handled_by)
        continue;
    EQUAL(handled_by, gettid());
    CHECK(!is_pending(SIGUSR2));
    return unused;
}

CASE(signals_find_their_thread) {
    handle(SIGUSR1, note_thread, 0);
    mask(SIG_BLOCK, SIGUSR1);
    mask(SIG_BLOCK, SIGUSR2);
    raise(SIGUSR2);
    start_thread(idle, NULL);
    for (int round = 0; round < 10; round++) {
        handled_by = 0;
        pthread_t thread = start_thread(spin_until_handled, NULL);
        if (round % 4 < 2)
            nap();
        EQUAL(round % 2 ? kill(getpid(), SIGUSR1) : pthread_kill(thread, SIGUSR1), 0);
        join_thread(thread);
    }
}

static void answer(int number, siginfo_t *info, void *context) {
    record(number, info, context);
    kill(info->si_pid, SIGUSR2);
}

// A lost wake-up would hang this.
CASE(signals_back_and_forth) {
    handle_with_context(SIGUSR1, answer, 0);
    mask(SIG_BLOCK, SIGUSR2);
    pid_t children[] = {
        FORK(idle(NULL)),
        FORK(for (;;) getppid()),
        FORK(await_byte(new_pipe().reader)),
        FORK(await_byte(open("fifo", O_RDWR)))
    };
    EACH(child, children) {
        for (long round = rounds(400); round > 0; round--) {
            kill(*child, SIGUSR1);
            EQUAL(await_signal(SIGUSR2).si_pid, *child);
        }
        kill_and_reap(*child);
    }
}

CASE(alarms) {
    EQUAL(alarm(1000), 0);
    struct itimerval left;
    CHECK(getitimer(ITIMER_REAL, &left) == 0 && left.it_value.tv_sec > 0);
    CHECK(alarm(0) > 0);
    FAILS(setitimer(ITIMER_REAL, &(struct itimerval){.it_value.tv_usec = 1000000}, NULL), EINVAL);
    ENDS_WITH(128 + SIGALRM, (ualarm(1000, 0), spin(NULL)));
    mask(SIG_BLOCK, SIGALRM);
    long start = nanoseconds_now();
    tick_every(2000);
    for (int tick = 0; tick < 3; tick++)
        await_signal(SIGALRM);
    CHECK(nanoseconds_now() - start >= 6 * MILLISECOND);
}

static void post_value(union sigval semaphore) {
    sem_post(semaphore.sival_ptr);
}

CASE(posix_timers) {
    timer_t timer, distant;
    struct itimerspec often = {{.tv_nsec = MILLISECOND}, {.tv_nsec = MILLISECOND}}, left;
    struct sigevent event = {
        .sigev_notify = SIGEV_SIGNAL, .sigev_signo = SIGRTMIN, .sigev_value = {42}};
    mask(SIG_BLOCK, SIGRTMIN);
    SUCCEEDS(timer_create(CLOCK_REALTIME, NULL, &distant));
    SUCCEEDS(timer_settime(distant, 0, &(struct itimerspec){.it_value.tv_sec = INT64_MAX}, NULL));
    SUCCEEDS(timer_create(CLOCK_MONOTONIC, &event, &timer));
    SUCCEEDS(timer_settime(timer, 0, &often, NULL));
    while (timer_getoverrun(timer) == 0) {
        sleep_for(5 * MILLISECOND);
        siginfo_t info = await_signal(SIGRTMIN);
        CHECK(info.si_code == SI_TIMER && info.si_value.sival_int == 42);
    }
    CHECK(timer_gettime(timer, &left) == 0 && left.it_interval.tv_nsec == MILLISECOND);
    SUCCEEDS(timer_delete(timer));
    FAILS(timer_gettime(timer, &left), EINVAL);
    CHECK(timer_gettime(distant, &left) == 0 && left.it_value.tv_sec > 1000);

    static sem_t fired;
    sem_init(&fired, 0, 0);
    event = (struct sigevent){.sigev_notify = SIGEV_THREAD, .sigev_value.sival_ptr = &fired};
    event.sigev_notify_function = post_value;
    SUCCEEDS(timer_create(CLOCK_REALTIME, &event, &timer));
    SUCCEEDS(timer_settime(timer, TIMER_ABSTIME, &(struct itimerspec){.it_value.tv_sec = 1}, NULL));
    wait_for(&fired);
}

CASE(broken_pipes) {
    Pipe broken = new_pipe();
    close(broken.reader);
    ENDS_WITH(128 + SIGPIPE, (signal(SIGPIPE, SIG_DFL), send_byte(broken.writer)));
    handle_with_context(SIGPIPE, record, SA_RESTART);
    FAILS(write(broken.writer, "x", 1), EPIPE);
    EQUAL(deliveries, 1);
    mask(SIG_BLOCK, SIGPIPE);
    FAILS(write(broken.writer, "x", 1), EPIPE);
    CHECK(deliveries == 1 && is_pending(SIGPIPE));
}
