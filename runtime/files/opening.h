// Opening the files of grants. These let go of the lock. They return a host descriptor, a negated
// errno, or a result for is_unfinished.
#ifndef LFI_OPENING_H
#define LFI_OPENING_H

#include "files/place.h"

// Whether the guest may open the place with these flags: 0 if so.
int check_openable(struct task *task, struct place *place, int flags);

// Checks and opens a place in a grant, and brings its status up to date.
int open_granted(struct task *task, struct place *place, int flags, mode_t mode);

// Gives a granted file, which the caller holds, another description. It needs the host's /proc.
int reopen_granted(struct task *task, const struct open_file *file, int access_mode);

#endif
