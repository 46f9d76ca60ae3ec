#include "cases.h"

#include <sys/wait.h>
#include <time.h>

static struct {
    const char *name;
    void (*function)(void);
    bool is_listed;
} cases[256];
static size_t case_count;

char **command_line;

void add_case(const char *name, void (*function)(void), bool is_listed) {
    CHECK(case_count < COUNT(cases));
    cases[case_count].name = name;
    cases[case_count].function = function;
    cases[case_count++].is_listed = is_listed;
}

void pass_case(void) {
    puts("passed");
    exit(0);
}

void skip_case(const char *why) {
    fprintf(stderr, "skipped: %s\n", why);
    _exit(77);
}

int main(int count, char **arguments) {
    command_line = arguments;
    for (size_t i = 0; i < case_count; i++) {
        if (count == 1 && cases[i].is_listed)
            puts(cases[i].name);
        if (count > 1 && strcmp(arguments[1], cases[i].name) == 0) {
            cases[i].function();
            if (end_case)
                end_case();
            pass_case();
        }
    }
    return count != 1;
}

void check_equal_at(int64_t actual, int64_t expected, const char *text, int line) {
    if (actual != expected) {
        fprintf(stderr, "line %d: %s is %#lx, not %#lx\n", line, text, actual, expected);
        exit(1);
    }
}

pthread_t start_thread(void *(*function)(void *), void *argument) {
    pthread_t thread;
    EQUAL(pthread_create(&thread, NULL, function, argument), 0);
    return thread;
}

void *join_thread(pthread_t thread) {
    void *result;
    EQUAL(pthread_join(thread, &result), 0);
    return result;
}

void wait_for(sem_t *semaphore) {
    while (sem_wait(semaphore) != 0)
        EQUAL(errno, EINTR);
}

int reap(pid_t child) {
    int status = 0;
    CHECK(child > 0);
    while (waitpid(child, &status, 0) != child)
        EQUAL(errno, EINTR);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

int status_of(void (*function)(void)) {
    pid_t child = fork();
    if (child == 0) {
        function();
        _exit(0);
    }
    return reap(child);
}

long nanoseconds_now(void) {
    struct timespec now;
    SUCCEEDS(clock_gettime(CLOCK_MONOTONIC, &now));
    return now.tv_sec * 1000 * MILLISECOND + now.tv_nsec;
}

void sleep_for(long nanoseconds) {
    long end = nanoseconds_now() + nanoseconds;
    struct timespec until = {end / (1000 * MILLISECOND), end % (1000 * MILLISECOND)};
    while (clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL) != 0)
        continue;
}

long setting(const char *name, long otherwise) {
    const char *text = getenv(name);
    return text && *text ? strtol(text, NULL, 0) : otherwise;
}
