// Record locks. Linux gives them to a process, and all guests share one, so they would not exclude
// each other. A guest's process takes open-file-description locks instead, and takes all its locks
// on a file through the same description, so that they do not conflict among themselves.
//
// A description has one owner of locks at a time: a process, or for F_OFD_ locks its open file. The
// first to ask gets the one that the guest opened. For any other, the file is opened again.
#ifndef LFI_LOCKS_H
#define LFI_LOCKS_H

#include "files/descriptors.h"

// Serves one of fcntl's six commands for locks. `number` is the descriptor of the granted `file`.
long locks_apply(struct task *task, int number, struct open_file *file, int command,
                 struct flock *lock);

// As POSIX demands when a process closes any descriptor of the file.
void locks_release(struct descriptor_table *table, struct file_id id);

#endif
