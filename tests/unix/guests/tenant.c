// Roles for hosts/embedded.c. A byte on standard output says that one has got as far as it will.
#include "helpers.h"

#include <sys/file.h>

static volatile int initialised = 1;
#define AREA ((char *)0x80000000)

static void check_fresh(void) {
    struct sigaction action;
    CHECK(initialised++ == 1 && getpid() == 1 && getpgrp() == 1 && getsid(0) == 1);
    CHECK(umask(077) == 022 && alarm(0) == 0 && !is_blocked(SIGUSR1) && !is_pending(SIGUSR1));
    CHECK(sigaction(SIGUSR2, NULL, &action) == 0 && action.sa_handler == SIG_DFL);
    FAILS(kill(-1, 0), ESRCH);
    FAILS(wait(NULL), ECHILD);
    FAILS(fcntl(3, F_GETFD), EBADF);
    FAILS(syscall(SYS_timer_getoverrun, 0), EINVAL);
    FAILS(mprotect(AREA, PAGE, RW), ENOMEM);
    pid_t child = FORK({});
    CHECK(child == 2 && reap(child) == 0);
}

static void take_one_of_everything(void) {
    int file = open("shared", O_RDWR | O_CREAT, 0600);
    SUCCEEDS(ftruncate(file, PAGE));
    SUCCEEDS(flock(file, LOCK_EX | LOCK_NB));
    SUCCEEDS(lockf(file, F_TLOCK, 0));
    ++*(char *)mmap(AREA, PAGE, RW, MAP_SHARED | MAP_FIXED, file, 0);
    memset(map_shared(MIB), 1, MIB);
    send_byte(new_pipe().writer);
    timer_t timer;
    SUCCEEDS(timer_create(CLOCK_MONOTONIC, NULL, &timer));
    alarm(1000);
    handle(SIGUSR2, do_nothing, 0);
    mask(SIG_BLOCK, SIGUSR1);
    raise(SIGUSR1);
    FORK({});
    FORK(raise(SIGSTOP));
    FORK(spin(NULL));
    FORK(flock(open("shared", O_RDWR), LOCK_EX));
    FORK(await_byte(open("fifo", O_RDWR)));
    FORK((start_thread(idle, NULL), BECOME("wait_for_ever")));
    start_thread(spin, NULL);
    start_thread(idle, NULL);
}

ROLE(wait_for_ever) {
    idle(NULL);
}

ROLE(end_as_told) {
    start_thread(idle, NULL);
    send_byte(STDOUT_FILENO);
    if (strcmp(command_line[2], "trap") == 0)
        *(volatile char *)8 = 0;
    if (strcmp(command_line[2], "never") == 0)
        idle(NULL);
    _exit(5);
}

// Usage: make_a_mess exit|trap|never [exec]
ROLE(make_a_mess) {
    check_fresh();
    take_one_of_everything();
    if (command_line[3])
        BECOME("end_as_told", command_line[2]);
    end_as_told();
}

ROLE(use_much_memory) {
    Pipe done = new_pipe();
    for (int i = 0; i < 4; i++) {
        FORK({
            memset((i % 2 ? map_shared : map_private)(32 * MIB), 1, 32 * MIB);
            send_byte(done.writer);
            idle(NULL);
        });
        await_byte(done.reader);
    }
}

// The host sends SIGUSR1 and SIGRTMAX to the first process, then SIGINT to all.
ROLE(report_signals) {
    mask(SIG_BLOCK, SIGINT);
    mask(SIG_BLOCK, SIGUSR1);
    mask(SIG_BLOCK, SIGRTMAX);
    pid_t children[2];
    EACH(child, children)
        *child = FORK((await_signal(SIGINT), _exit(is_pending(SIGUSR1))));
    send_byte(STDOUT_FILENO);
    await_signal(SIGUSR1);
    await_signal(SIGRTMAX);
    send_byte(STDOUT_FILENO);
    await_signal(SIGINT);
    EACH(child, children)
        EQUAL(reap(*child), 0);
    send_byte(STDOUT_FILENO);
    spin(NULL);
}

// Neighbours that the kernel cannot merge, though they may look alike.
static void fragment(uint64_t seed, int file) {
    for (int step = 0; step < 1500; step++) {
        char *page = AREA + random_below(&seed, 600) * PAGE;
        long action = random_below(&seed, 8);
        if (action < 4) {
            int flags[] = {MAP_SHARED, MAP_SHARED, MAP_SHARED | MAP_ANONYMOUS,
                           MAP_PRIVATE | MAP_ANONYMOUS};
            if (mmap(page, 3 * PAGE, RW, flags[action] | MAP_FIXED, file, 0) == page)
                *page = 1;
        } else if (action == 4) {
            munmap(page, PAGE);
        } else if (action == 5) {
            mremap(page, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, page + 7 * PAGE);
        } else {
            mprotect(page, PAGE, action == 6 ? RW : PROT_READ);
        }
    }
}

ROLE(fragment_in_many_processes) {
    int file = open("shared", O_RDWR | O_CREAT, 0600);
    SUCCEEDS(ftruncate(file, 3 * PAGE));
    Pipe done = new_pipe();
    for (uint64_t seed = 1; seed < 12; seed++) {
        pid_t child = fork();
        if (child == 0) {
            fragment(seed, file);
            send_byte(done.writer);
            _exit(seed > 6 && idle(NULL));
        }
        if (child > 0)
            await_byte(done.reader);
        if (seed <= 6)
            EQUAL(reap(child), 0);
    }
    fragment(12, file);
    send_byte(STDOUT_FILENO);
    idle(NULL);
}
