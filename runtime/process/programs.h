// The programs that a run has executed, kept so that each is verified once.
#ifndef LFI_PROGRAMS_H
#define LFI_PROGRAMS_H

#include <sys/stat.h>

#include "lfi.h"
#include "process/waiting.h"

struct system;

struct programs {
    struct program *list; // the latest used first
    bool is_loading;      // one at a time, so that together they keep within the budget
    struct wait_queue loaded;
};

// Gives a reference to the program in `file`, whose status is given. Returns 0, a negated errno, or
// a result for is_unfinished. It may let go of the lock.
int programs_get(struct task *task, int file, const struct stat *status, lfi_module **result);

// Drops those that nothing uses. Returns whether there were any.
bool programs_shed(struct system *system);

#endif
