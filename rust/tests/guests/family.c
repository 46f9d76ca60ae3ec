// Usage: family JOB   Each job needs more than one process, thread or signal, or the network.
#include <arpa/inet.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <termios.h>
#include <unistd.h>

static void *spin(void *counter) {
    for (;;)
        ++*(volatile long *)counter;
}

static void exit_with(int number) {
    _exit(number);
}

static int count_children(void) {
    int count = 0;
    for (pid_t child; count < 100 && (child = fork()) >= 0; count++)
        if (child == 0)
            _exit(0);
    return count;
}

// They are still writing to `counter` when the program exits. It prints that address.
static int count_threads(void) {
    static long counter;
    long *address = &counter;
    int count = 0;
    for (pthread_t thread; count < 10 && pthread_create(&thread, NULL, spin, address) == 0;)
        count++;
    write(1, (void *)&address, sizeof address);
    return count;
}

static int share_file(void) {
    void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_SHARED, open("/d/file", O_RDWR), 0);
    write(1, (void *)&page, sizeof page);
    return page == MAP_FAILED;
}

// Exits with the signal that ended its child. It takes SIGUSR1 itself, and ignores SIGINT.
static int outlive_child(void) {
    signal(SIGUSR1, exit_with);
    if (fork() == 0)
        pause();
    signal(SIGINT, SIG_IGN);
    write(1, "ready", 5);
    int status = 0;
    wait(&status);
    return WTERMSIG(status);
}

static int use_network(const char *port, int is_server) {
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons(strtol(port, NULL, 10)),
                                  .sin_addr = {htonl(INADDR_LOOPBACK)}};
    int end = socket(AF_INET, SOCK_STREAM, 0);
    if (is_server)
        return bind(end, (void *)&address, sizeof address) != 0;
    return connect(end, (void *)&address, sizeof address) != 0 || write(end, "hello", 5) != 5;
}

static int turn_off_echo(void) {
    struct termios modes;
    tcgetattr(0, &modes);
    modes.c_lflag &= ~ECHO;
    return tcsetattr(0, TCSANOW, &modes) != 0;
}

int main(int argc, char **argv) {
#define IS(name) (argc > 1 && strcmp(argv[1], name) == 0)
    if (IS("children"))
        return count_children();
    if (IS("threads"))
        return count_threads();
    if (IS("share"))
        return share_file();
    if (IS("outlive"))
        return outlive_child();
    if (IS("listen") || IS("connect"))
        return use_network(argv[2], IS("listen"));
    if (IS("exec"))
        return execv(argv[2], argv + 2) != 0;
    return IS("quiet") ? turn_off_echo() : -1;
}
