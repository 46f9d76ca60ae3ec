#ifndef LFI_FILE_STATUS_H
#define LFI_FILE_STATUS_H

#include "files/descriptors.h"

// As fstat, for any kind of file, and it fills in every byte. Returns 0 or a negated errno. It may
// let go of the lock, so the caller holds `file`.
int file_status(struct task *task, const struct open_file *file, struct stat *status);

#endif
