// The part of files/place.h that asks the host. It is called without the lock.
#ifndef LFI_WALK_H
#define LFI_WALK_H

#include "files/place.h"

enum { OUTSIDE_GRANTS = 1 };

// Follows `path` from the directory in place->path. Returns 0, OUTSIDE_GRANTS or a negated errno.
int walk_path(struct task *task, const char *path, int flags, struct place *place);

// Returns the length of the link's target, which has no terminator, or a negated errno.
int walk_read_link(struct task *task, const struct place *place, char target[PATH_MAX]);

// Closes the place's parent.
void place_leave_grant(struct place *place);

#endif
