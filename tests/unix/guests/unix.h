// What the guests share. Each is a list of cases, and a CASE must hold on Linux too. Cases share a
// working directory. No verdict may depend on how long anything takes.
#ifndef UNIX_H
#define UNIX_H

#include "../../runtime/cases.h"

#include <sys/time.h>
#include <sys/wait.h>

#ifdef BASELINE
enum { IS_SANDBOXED = false };
#else
enum { IS_SANDBOXED = true };
#endif

// A case that is not run on Linux.
#define SANDBOX_CASE(name) DEFINE_CASE(name, IS_SANDBOXED)
// Not a case, but what one has the program do when it runs it again, or what a script asks for.
#define ROLE(name) DEFINE_CASE(name, false)

// Runs a block in a child, which then exits with 0. Gives the child's pid, for reap().
#define FORK(...)                                                                                  \
    ({                                                                                             \
        pid_t forked = fork();                                                                     \
        SUCCEEDS(forked);                                                                          \
        if (forked == 0) {                                                                         \
            __VA_ARGS__;                                                                           \
            _exit(0);                                                                              \
        }                                                                                          \
        forked;                                                                                    \
    })
// The block, run in a child, ends with this status: 128 + N for signal N.
#define ENDS_WITH(status, ...) check_equal_at(reap(FORK(__VA_ARGS__)), status, "status", __LINE__)
#define IN_CHILD(...) ENDS_WITH(0, __VA_ARGS__)

typedef struct {
    int reader, writer;
} Pipe;

static inline Pipe new_pipe(void) {
    int ends[2];
    SUCCEEDS(pipe(ends));
    return (Pipe){ends[0], ends[1]};
}

static inline void send_byte(int descriptor) {
    EQUAL(write(descriptor, "x", 1), 1);
}

static inline void await_byte(int descriptor) {
    char byte;
    for (long count; (count = read(descriptor, &byte, 1)) != 1;)
        FAILS(count, EINTR);
}

// Makes it likely that others have got as far as they can.
static inline void nap(void) {
    sleep_for(2 * MILLISECOND);
}

static inline void do_nothing(int number) {
    (void)number;
}

static inline void handle(int number, void (*handler)(int), int flags) {
    SUCCEEDS(
        sigaction(number, &(struct sigaction){.sa_handler = handler, .sa_flags = flags}, NULL));
}

// Sends SIGALRM at this interval, so that one is sure to find a call blocked. Zero stops it.
static inline void tick_every(long microseconds) {
    struct timeval interval = {.tv_usec = microseconds};
    SUCCEEDS(setitimer(ITIMER_REAL, &(struct itimerval){interval, interval}, NULL));
}

#endif
