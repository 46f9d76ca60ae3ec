// Usage: linux|lent|given PROGRAM [CASE]
// Runs a program with a new terminal as its standard input, on which one line has been typed.
#include "../../runtime/hosts/host.h"

#include <pty.h>
#include <sys/ioctl.h>
#include <sys/wait.h>

static int run_in_sandbox(bool is_given, char **command) {
    lfi_engine *engine;
    OK(lfi_engine_new(&engine));
    lfi_sandbox *sandbox = instantiate(load(engine, command[0]));
    OK(lfi_sandbox_set_stream(sandbox, 0, 0));
    OK(lfi_sandbox_set_stream(sandbox, 1, 1));
    if (is_given)
        OK(lfi_sandbox_give_terminal(sandbox));
    struct termios before = {0}, after = {0};
    SUCCEEDS(tcgetattr(0, &before));
    int flags = fcntl(0, F_GETFL), status = run(sandbox, (const char *const *)command);
    SUCCEEDS(tcgetattr(0, &after));
    CHECK(before.c_lflag == after.c_lflag && before.c_cflag == after.c_cflag &&
          memcmp(before.c_cc, after.c_cc, sizeof before.c_cc) == 0);
    CHECK(fcntl(0, F_GETFL) == flags && tcgetpgrp(0) == getpgrp());
    return status;
}

int main(int count, char **arguments) {
    int keyboard, terminal, status;
    CHECK(count > 2);
    SUCCEEDS(openpty(&keyboard, &terminal, NULL, NULL, NULL));
    SUCCEEDS(write(keyboard, "typed\n", 6));
    if (fork() == 0) {
        SUCCEEDS(setsid());
        SUCCEEDS(ioctl(terminal, TIOCSCTTY, 0));
        SUCCEEDS(dup2(terminal, 0));
        if (strcmp(arguments[1], "linux") == 0)
            SUCCEEDS(execv(arguments[2], arguments + 2));
        return run_in_sandbox(strcmp(arguments[1], "given") == 0, arguments + 2);
    }
    SUCCEEDS(wait(&status));
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
