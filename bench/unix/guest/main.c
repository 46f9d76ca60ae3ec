// guest WORKLOAD PARAMETER: for each count on standard input, does the workload so many times, and
// prints the nanoseconds that took. With no arguments it exits at once, for the workloads of exec.
#include "guest.h"

#include <errno.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { MAX_TASKS = 1024 };

char *program;
long parameter;

static pid_t partners[MAX_TASKS];
static int partner_count;

void fail(const char *file, int line, const char *condition) {
    fprintf(stderr, "%s:%d: false: %s (last error: %s)\n", file, line, condition, strerror(errno));
    _exit(1);
}

int64_t nanoseconds(void) {
    struct timespec now;
    CHECK(clock_gettime(CLOCK_MONOTONIC, &now) == 0);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

void *map_memory(size_t size, int sharing) {
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, sharing | MAP_ANONYMOUS, -1, 0);
    CHECK(memory != MAP_FAILED);
    return memory;
}

void send_byte(int descriptor) {
    CHECK(write(descriptor, "x", 1) == 1);
}

void await_byte(int descriptor) {
    char byte = 0;
    CHECK(read(descriptor, &byte, 1) == 1 && byte == 'x');
}

pid_t start_partner(void (*step)(void)) {
    CHECK(partner_count < MAX_TASKS);
    pid_t child = fork();
    CHECK(child >= 0);
    if (child == 0)
        for (;;)
            step();
    partners[partner_count++] = child;
    return child;
}

// A partner that ended any sooner has failed. Going backwards, none sees the end of its input.
static void end_partners(void) {
    for (int i = partner_count - 1; i >= 0; i--) {
        int status;
        CHECK(kill(partners[i], SIGKILL) == 0);
        CHECK(waitpid(partners[i], &status, 0) == partners[i]);
        CHECK(WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL);
    }
}

pthread_t start_thread(void *(*body)(void *), void *argument) {
    pthread_t thread;
    CHECK((errno = pthread_create(&thread, NULL, body, argument)) == 0);
    return thread;
}

void on_threads(long count, void *(*body)(void *), void *argument) {
    pthread_t threads[MAX_TASKS];
    CHECK(count <= MAX_TASKS);
    for (long i = 0; i < count; i++)
        threads[i] = start_thread(body, argument);
    for (long i = 0; i < count; i++)
        CHECK(pthread_join(threads[i], NULL) == 0);
}

static const struct workload *find_workload(const char *name) {
    const struct workload *lists[] = {call_workloads, message_workloads, process_workloads,
                                      scheduling_workloads, thread_workloads};
    for (size_t i = 0; i < sizeof lists / sizeof lists[0]; i++)
        for (const struct workload *workload = lists[i]; workload->name; workload++)
            if (strcmp(workload->name, name) == 0)
                return workload;
    return NULL;
}

static int64_t time_batch(const struct workload *workload, long count) {
    if (workload->measure)
        return workload->measure(count);
    int64_t start = nanoseconds();
    workload->run(count);
    return nanoseconds() - start;
}

int main(int argc, char **argv) {
    if (argc == 1)
        return 0;
    CHECK(argc == 3);
    program = argv[0];
    const struct workload *workload = find_workload(argv[1]);
    CHECK(workload);
    parameter = strtol(argv[2], NULL, 10);

    if (workload->prepare)
        workload->prepare();
    for (char line[32]; fgets(line, sizeof line, stdin);) {
        printf("%lld\n", (long long)time_batch(workload, strtol(line, NULL, 10)));
        CHECK(fflush(stdout) == 0);
    }
    end_partners();
    return 0;
}
