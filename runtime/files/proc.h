// A small /proc of the sandbox's own processes. It is read-only, and shows nothing of the host.
// Paths are normal. All of this needs the lock.
#ifndef LFI_PROC_H
#define LFI_PROC_H

#include <limits.h>

#include "files/descriptors.h"

#define PROC_DIRECTORY "/proc"
#define PROC_SELF "/proc/self"

struct process;

// Whether the path is one for the rest of these. Other names in /proc are left to the grants, and
// so is all of it if the host has granted something there. This one needs no lock.
bool is_in_proc(const struct namespace *files, const char *path);

// As devices_locate. It gives -ELOOP for a path that goes on after PROC_SELF, which is a link.
int proc_locate(const struct process *asker, const char *path, struct stat *status,
                int *descriptor);
// Returns the target's length, or a negated errno.
int proc_read_link(const struct process *asker, const char *path, char target[PATH_MAX]);
// For a regular file. Returns 0 or a negated errno.
int proc_open(struct task *task, const char *path, const struct stat *status,
              struct open_file **result);

bool proc_lists_descriptors(const struct process *asker, const char *directory);
// For any other directory: names the first entry from *index on, and moves there, if there is one.
bool proc_find_entry(const struct process *asker, const char *directory, size_t *index,
                     char name[NAME_MAX + 1]);

#endif
