// Making the files that have no path: pipes, sockets and the like. Of `flags`, these heed the
// access mode, O_NONBLOCK and O_CLOEXEC.
#ifndef LFI_ANONYMOUS_H
#define LFI_ANONYMOUS_H

#include "files/descriptors.h"

// As open_file_new, for a FILE_OTHER with an inode number of its own in `id`. It counts against
// the memory limit. Its type's `release` must cope with an `object` that was never set.
int anonymous_file_new(struct task *task, const struct file_type *type, int host, int flags,
                       struct open_file **result);

// Passes the caller's reference to a new descriptor, or drops it. Returns the number, or an error.
int anonymous_file_install(struct task *task, struct open_file *file, int flags);
// The same for two, whose numbers go to the guest at `numbers`. Both are installed, or neither.
int anonymous_pair_install(struct task *task, struct open_file *const files[2], int flags,
                           lfi_ptr numbers);

// For a type's `status`.
void anonymous_file_status(const struct open_file *file, struct stat *status);

#endif
