#include "process/command.h"

#include <stdlib.h>
#include <string.h>

static struct command make(const char *path, const char *arguments, size_t size) {
    char *copy = size ? malloc(size) : NULL;
    if (copy)
        memcpy(copy, arguments, size);
    return (struct command){path ? strdup(path) : NULL, copy, copy ? size : 0};
}

struct command command_copy(const struct command *command) {
    return make(command->path, command->arguments, command->size);
}

struct command command_new(const char *path, const char *const *arguments) {
    char line[MAX_COMMAND_SIZE];
    size_t size = 0;
    for (size_t i = 0; arguments && arguments[i] && size < sizeof line; i++) {
        size_t length = strnlen(arguments[i], sizeof line - size - 1);
        memcpy(line + size, arguments[i], length);
        line[size + length] = '\0';
        size += length + 1;
    }
    return make(path, line, size);
}

void command_destroy(struct command *command) {
    free(command->path);
    free(command->arguments);
    *command = (struct command){0};
}
