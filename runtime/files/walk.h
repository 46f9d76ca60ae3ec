// The part of files/place.h that asks the host. It runs without the lock.
#ifndef LFI_WALK_H
#define LFI_WALK_H

#include "files/place.h"

enum { OUTSIDE_GRANTS = 1 };

// Follows `path` from the directory in place->path. Returns 0, OUTSIDE_GRANTS or a negated errno.
int walk_path(const lfi_sandbox *sandbox, const struct namespace *files, const char *path,
              int flags, struct place *place);

// Closes the place's parent.
void place_leave_grant(struct place *place);

#endif
