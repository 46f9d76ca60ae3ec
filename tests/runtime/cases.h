// For a guest or a host that is a list of cases. `PROGRAM` lists them, and `PROGRAM NAME` runs one.
#ifndef CASES_H
#define CASES_H

#include "check.h"

#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>

void add_case(const char *name, void (*function)(void), bool is_listed);
#define CASE(name) DEFINE_CASE(name, true)
#define DEFINE_CASE(name, is_listed)                                                               \
    static void name(void);                                                                        \
    __attribute__((constructor)) static void add_##name(void) {                                    \
        add_case(#name, name, is_listed);                                                          \
    }                                                                                              \
    static void name(void)

// The program's `argv`, from the path that it was run by.
extern char **command_line;

// A case that does not return ends with one of these.
_Noreturn void pass_case(void);
_Noreturn void skip_case(const char *why);
// If the program defines this, it runs when a case returns.
__attribute__((weak)) void end_case(void);

#define COUNT(array) (sizeof(array) / sizeof *(array))
#define EACH(item, array)                                                                          \
    for (__typeof__ (&*(array))(item) = (array); (item) < (array) + COUNT(array); (item)++)
#define PAGE ((long)getpagesize())
#define MILLISECOND 1000000L
enum { RW = PROT_READ | PROT_WRITE };

void check_equal_at(int64_t actual, int64_t expected, const char *text, int line);
#define EQUAL(actual, expected)                                                                    \
    check_equal_at((int64_t)(actual), (int64_t)(expected), #actual, __LINE__)

pthread_t start_thread(void *(*function)(void *), void *argument);
void *join_thread(pthread_t thread);
void wait_for(sem_t *semaphore);
// Waits for a child to end, and gives its status as a shell would.
int reap(pid_t child);
// The same, for a forked child that runs `function`.
int status_of(void (*function)(void));

long nanoseconds_now(void);
// Whatever signals arrive.
void sleep_for(long nanoseconds);
// The number in the environment variable `name`.
long setting(const char *name, long otherwise);
static inline long random_below(uint64_t *state, long limit) {
    return (long)((next_random(state) >> 16) % limit);
}

#endif
