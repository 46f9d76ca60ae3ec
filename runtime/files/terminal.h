// The terminal among a sandbox's streams, and its foreground. Job control is the runtime's own.
#ifndef LFI_TERMINAL_H
#define LFI_TERMINAL_H

#include <stdbool.h>

#include "files/descriptors.h"

struct terminal {
    bool is_given; // by lfi_sandbox_give_terminal. A reset keeps this.
    int foreground_group;
    int session;                     // whose controlling terminal it is, or 0
    struct saved_modes *saved_modes; // latest first
};

// Around a program's run, without the lock. The first sets `foreground_group`.
void terminal_begin_run(lfi_sandbox *sandbox);
void terminal_end_run(lfi_sandbox *sandbox);

// Opens /dev/tty, as a stream of its own. Returns 0 or a negated errno.
int terminal_open(struct task *task, int access_mode, struct open_file **result);

// Before a read or a write of a lent stream. If that is the terminal, and the task is in the
// background, this may signal its group, and returns the call's result. Otherwise it returns 0.
long terminal_check_transfer(struct task *task, const struct open_file *file,
                             enum direction direction);

// For a lent stream. Gives -ENOTTY for a request that it does not serve.
long terminal_ioctl(struct task *task, const struct open_file *file, unsigned request,
                    uint64_t argument);

#endif
