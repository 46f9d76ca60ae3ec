// Usage: signalled MODE   Says "ready", and waits for signals.
//
//   handle          It and a child name each signal that they get. SIGUSR2 makes it exit with 7.
//   default         It has no handlers.
//   quiet           The same, with the terminal's echo off.
//   read            It reads standard input first, and exits if that ends.
//   read-in-thread  The same, while its first thread spins.
#include "../check.h"

#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <termios.h>

static const char *const names[] = {
    [SIGHUP] = "HUP",   [SIGINT] = "INT",     [SIGQUIT] = "QUIT", [SIGTERM] = "TERM",
    [SIGUSR1] = "USR1", [SIGUSR2] = "USR2",   [SIGALRM] = "ALRM", [SIGCONT] = "CONT",
    [SIGXCPU] = "XCPU", [SIGWINCH] = "WINCH", [SIGPWR] = "PWR"};
static pid_t child;

static void name_signal(int number) {
    if (number == SIGUSR2) { // the child first names what it has been sent
        if (child && kill(child, number) == 0)
            wait(NULL);
        _exit(7);
    }
    dprintf(1, "%s got %s\n", child ? "parent" : "child", names[number]);
}

static void handle(void) {
    struct sigaction action = {.sa_handler = name_signal};
    sigset_t none = {0};
    sigfillset(&action.sa_mask);
    sigprocmask(SIG_BLOCK, &action.sa_mask, NULL);
    for (size_t number = 0; number < sizeof names / sizeof *names; number++)
        if (names[number])
            SUCCEEDS(sigaction(number, &action, NULL));
    SUCCEEDS(child = fork());
    if (child)
        dprintf(1, "ready\n");
    for (;;)
        sigsuspend(&none);
}

static void *read_input(void *unused) {
    (void)unused;
    exit(getchar());
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    if (strcmp(arguments[1], "handle") == 0)
        handle();
    if (strcmp(arguments[1], "read") == 0)
        read_input(NULL);
    if (strcmp(arguments[1], "read-in-thread") == 0) {
        CHECK(pthread_create(&(pthread_t){0}, NULL, read_input, NULL) == 0);
        for (;;)
            continue;
    }
    if (strcmp(arguments[1], "quiet") == 0) {
        struct termios modes;
        SUCCEEDS(tcgetattr(0, &modes));
        modes.c_lflag &= ~ECHO;
        SUCCEEDS(tcsetattr(0, TCSANOW, &modes));
    }
    dprintf(1, "ready\n");
    for (;;)
        pause();
}
