#ifndef LFI_PROGRAM_FILE_H
#define LFI_PROGRAM_FILE_H

#include <limits.h>
#include <sys/stat.h>

struct task;

// Finds a file as execveat does, and checks that it is a regular file of a grant that may be
// executed. Returns a readable host descriptor, which the caller closes, or a negated errno, or a
// result for is_unfinished. It lets go of the lock. `resolved` gets the normal path, which is empty
// for a descriptor.
int open_program(struct task *task, int directory, const char *path, int at_flags,
                 struct stat *status, char resolved[PATH_MAX]);

#endif
