// What a process last executed, for /proc.
#ifndef LFI_COMMAND_H
#define LFI_COMMAND_H

#include <stddef.h>

enum { MAX_COMMAND_SIZE = 4096 };

struct command {
    char *path;      // normal, of the ELF file. NULL if the host or a descriptor gave that.
    char *arguments; // each with its terminator, cut short at MAX_COMMAND_SIZE
    size_t size;
};

// `arguments` ends with NULL. Either may be NULL, and so may the copies, for want of memory.
struct command command_new(const char *path, const char *const *arguments);
struct command command_copy(const struct command *command);
void command_destroy(struct command *command);

#endif
