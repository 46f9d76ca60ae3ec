#include "demangle.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "installation.h"

static bool start(char *program, int channel, pid_t *child) {
    posix_spawn_file_actions_t streams;
    signal(SIGCHLD, SIG_DFL); // if it were ignored, the status would be lost
    return posix_spawn_file_actions_init(&streams) == 0 &&
           posix_spawn_file_actions_adddup2(&streams, channel, STDIN_FILENO) == 0 &&
           posix_spawn_file_actions_adddup2(&streams, channel, STDOUT_FILENO) == 0 &&
           posix_spawn_file_actions_addopen(&streams, STDERR_FILENO, "/dev/null", O_WRONLY, 0) ==
               0 &&
           posix_spawn(child, program, &streams, NULL, (char *[]){program, NULL},
                       (char *[]){NULL}) == 0;
}

// Sends `text`, and reads the whole answer. Closes `channel`.
static bool exchange(int channel, const char *text, char **answer) {
    FILE *answers = fdopen(channel, "r");
    if (!answers) {
        close(channel);
        return false;
    }
    size_t size = strlen(text), capacity = 0;
    bool is_answered = send(channel, text, size, MSG_NOSIGNAL) == (ssize_t)size &&
                       shutdown(channel, SHUT_WR) == 0 &&
                       getdelim(answer, &capacity, '\0', answers) > 0;
    fclose(answers);
    return is_answered;
}

const char *demangle(const char *text) {
    char *program = strstr(text, "_Z") ? installed_file("lib/lfi/demangle") : NULL;
    int ends[2], status;
    if (!program || socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return text;
    pid_t child;
    bool has_started = start(program, ends[1], &child);
    close(ends[1]);
    char *answer = NULL;
    bool is_answered = exchange(ends[0], text, &answer);
    bool has_succeeded = has_started && waitpid(child, &status, 0) == child && status == 0;
    if (is_answered && has_succeeded)
        return answer;
    free(answer);
    return text;
}
