// Usage: starter FUNCTION PROGRAM. Starts PROGRAM with that function of the C library.
#define _GNU_SOURCE
#include <spawn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#define TRY(function, ...) (void)(strcmp(arguments[1], #function) == 0 && function(__VA_ARGS__))

int main(int count, char **arguments) {
    if (count != 3)
        return 2;
    char *program = arguments[2], **command = arguments + 2;
    pid_t child;
    TRY(execve, program, command, environ);
    TRY(execv, program, command);
    TRY(execvp, program, command);
    TRY(execvpe, program, command, environ);
    TRY(execl, program, program, NULL);
    TRY(execle, program, program, NULL, environ);
    TRY(execlp, program, program, NULL);
    TRY(posix_spawn, &child, program, NULL, NULL, command, environ);
    TRY(posix_spawnp, &child, program, NULL, NULL, command, environ);
    TRY(system, program); // NOLINT(cert-env33-c): the shell is what is tested
    wait(NULL);
}
