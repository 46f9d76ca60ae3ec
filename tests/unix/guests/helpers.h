// What the tests of processes, threads, memory and signals share.
#ifndef HELPERS_H
#define HELPERS_H

#include "unix.h"

static inline void *map_private(long size) {
    void *area = mmap(NULL, size, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    SUCCEEDS(area);
    return area;
}

static inline void *map_shared(long size) {
    void *area = mmap(NULL, size, RW, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    SUCCEEDS(area);
    return area;
}

static inline bool is_filled(const void *bytes, int value, size_t size) {
    return *(const char *)bytes == (char)value && !memcmp(bytes, (const char *)bytes + 1, size - 1);
}

static inline sigset_t set_of(int number) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, number);
    return set;
}

static inline void mask(int how, int number) {
    sigset_t set = set_of(number);
    EQUAL(pthread_sigmask(how, &set, NULL), 0);
}

static inline bool is_blocked(int number) {
    sigset_t set;
    EQUAL(pthread_sigmask(SIG_BLOCK, NULL, &set), 0);
    return sigismember(&set, number);
}

static inline bool is_pending(int number) {
    sigset_t set;
    SUCCEEDS(sigpending(&set));
    return sigismember(&set, number);
}

// Waits for a signal that is blocked.
static inline siginfo_t await_signal(int number) {
    sigset_t set = set_of(number);
    siginfo_t info;
    EQUAL(sigwaitinfo(&set, &info), number);
    return info;
}

static inline void handle_with_context(int number, void (*handler)(int, siginfo_t *, void *),
                                       int flags) {
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    SUCCEEDS(sigaction(number, &action, NULL));
}

enum { SIGNAL_STACK_SIZE = 128 << 10 };

static inline char *use_signal_stack(void) {
    stack_t stack = {.ss_sp = map_private(SIGNAL_STACK_SIZE), .ss_size = SIGNAL_STACK_SIZE};
    SUCCEEDS(sigaltstack(&stack, NULL));
    return stack.ss_sp;
}

static inline void kill_and_reap(pid_t child) {
    SUCCEEDS(kill(child, SIGKILL));
    EQUAL(reap(child), 128 + SIGKILL);
}

// These two never return, and may be a thread's function.
static inline void *spin(void *unused) {
    for (;;)
        __asm__ volatile("" : : "r"(unused));
}

static inline void *idle(void *unused) {
    (void)unused;
    for (;;)
        pause();
}

// Runs this program again, as a ROLE.
#define BECOME(...) SUCCEEDS(execl(command_line[0], command_line[0], __VA_ARGS__, NULL))

// How many rounds of something to do: fewer under QEMU.
static inline long rounds(long count) {
    return setting("EMULATED", 0) ? (count + 7) / 8 : count;
}

#endif
