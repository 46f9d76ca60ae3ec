// What the workloads share. The same program is built for a sandbox and for Linux.
#ifndef BENCH_UNIX_GUEST_H
#define BENCH_UNIX_GUEST_H

#include <pthread.h>
#include <stdint.h>
#include <sys/types.h>

struct workload {
    const char *name;
    // Runs once, untimed, and may be NULL. What it starts must be blocked between batches.
    void (*prepare)(void);
    // One of these does a batch. All of `run` is timed, while `measure` returns its own
    // nanoseconds.
    void (*run)(long count);
    int64_t (*measure)(long count);
};

// Each list ends with a null name.
extern const struct workload call_workloads[], message_workloads[], process_workloads[],
    scheduling_workloads[], thread_workloads[];

extern char *program;
// From the command line: a size, a number of tasks or a port, as the workload has it.
extern long parameter;

#define PAGE 4096
#define CHECK(condition) ((condition) ? (void)0 : fail(__FILE__, __LINE__, #condition))
_Noreturn void fail(const char *file, int line, const char *condition);

int64_t nanoseconds(void);
// Zeroed, and either MAP_PRIVATE or MAP_SHARED.
void *map_memory(size_t size, int sharing);
void send_byte(int descriptor);
void await_byte(int descriptor);
// Starts a process that calls `step` again and again, until this one exits.
pid_t start_partner(void (*step)(void));
pthread_t start_thread(void *(*body)(void *), void *argument);
// Runs `body` on so many new threads, and waits for them.
void on_threads(long count, void *(*body)(void *), void *argument);

#endif
