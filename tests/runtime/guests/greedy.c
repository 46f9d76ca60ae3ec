// Usage: greedy processes|threads|files|memory|exec [PATH]   Prints how many it can have.
#include "../check.h"

#include <pthread.h>

static void *sleep_forever(void *unused) {
    for (;;)
        pause();
    return unused;
}

static bool take_process(void) {
    pid_t child = fork();
    if (child == 0)
        _exit(0);
    return child > 0;
}

// Another process reserves 2 GiB, and keeps it.
static bool take_memory(void) {
    int ends[2];
    bool has_it = false;
    if (pipe(ends) == 0 && fork() == 0) {
        int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;
        has_it = mmap(NULL, 2048 * MIB, PROT_READ | PROT_WRITE, flags, -1, 0) != MAP_FAILED;
        write(ends[1], &has_it, 1);
        sleep_forever(NULL);
    }
    close(ends[1]);
    return read(ends[0], &has_it, 1) == 1 && has_it;
}

static bool take(const char *what) {
    if (strcmp(what, "threads") == 0)
        return pthread_create(&(pthread_t){0}, NULL, sleep_forever, NULL) == 0;
    if (strcmp(what, "files") == 0)
        return open("greedy", O_RDONLY) >= 0;
    return strcmp(what, "memory") == 0 ? take_memory() : take_process();
}

int main(int count, char **arguments) {
    if (count == 3)
        return execv(arguments[2], arguments + 2) != 0;
    int taken = 0;
    while (taken < 2000 && take(arguments[1]))
        taken++;
    printf("%d\n", taken);
}
