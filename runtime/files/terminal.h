// The terminal among a sandbox's streams, and its foreground. Job control is the runtime's own.
#ifndef LFI_TERMINAL_H
#define LFI_TERMINAL_H

#include <stdbool.h>

#include "lfi.h"

struct terminal {
    bool is_given; // by lfi_sandbox_give_terminal. A reset keeps this.
    int foreground_group;
};

// Around a program's run, without the lock. The first sets `foreground_group`.
void terminal_begin_run(lfi_sandbox *sandbox);
void terminal_end_run(lfi_sandbox *sandbox);

#endif
