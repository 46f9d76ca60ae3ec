// Usage: traced JOB   Makes calls for --trace to show.
#include "../check.h"

#include <lfi_guest.h>
#include <pthread.h>
#include <signal.h>
#include <sys/uio.h>
#include <sys/wait.h>

static void do_nothing(int number) {
    (void)number;
}

static void make_calls(void) {
    char text[64], path[1000] = "", *words[100] = {0};
    int ends[2];
    syscall(SYS_openat, AT_FDCWD, "/d/\033[2J\"é\n", O_WRONLY | O_CREAT | O_CLOEXEC, 0640);
    fstat(3, &(struct stat){0});
    syscall(SYS_openat, 3, 8, O_RDONLY);
    syscall(SYS_pipe2, ends, O_NONBLOCK);
    writev(ends[1], (struct iovec[]){{"a\0001", 3}, {"0123456789012345678901234567890123", 34}}, 2);
    read(ends[0], text, 4);
    CHECK(mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) ==
          MAP_FAILED);
    syscall(SYS_acct, 1, 2, 3, 4, 5, 6);
    syscall(9999, 0, 0, 0, 0, 0, 0);
    lfi_yield(77);
    memset(path, '\1', sizeof path - 1);
    for (int i = 0; i < 99; i++)
        words[i] = path;
    execve(path, words, NULL);
    signal(SIGUSR1, do_nothing);
    kill(1, SIGUSR1);
}

static void run_child(const char *program) {
    if (fork() == 0)
        execve(program, (char *[]){"traced", "die", NULL}, (char *[]){"SECRET=1", NULL});
    wait(&(int){0});
}

static void *chatter(void *unused) {
    for (int i = 0; i < 200; i++)
        getppid();
    return unused;
}

static void run_threads(void) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&threads[i], NULL, chatter, NULL) == 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

int main(int count, char **arguments) {
#define IS(name) (count > 1 && strcmp(arguments[1], name) == 0)
    if (IS("calls"))
        make_calls();
    if (IS("child"))
        run_child(arguments[2]);
    if (IS("die"))
        raise(SIGTERM);
    if (IS("threads"))
        run_threads();
    if (IS("read"))
        read(0, &(char){0}, 1);
    while (IS("forever"))
        getppid();
    return 3;
}
