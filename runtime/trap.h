// Turns a guest's ending into an error. The first says why it ended, and later ones that it has.
#ifndef LFI_TRAP_H
#define LFI_TRAP_H

#include "lfi.h"

struct task;

// For a call that cannot start.
__attribute__((returns_nonnull)) lfi_error *trap_refusal(lfi_sandbox *sandbox);

// For a guest that has just left, with its backtrace. Faults must still be caught.
__attribute__((returns_nonnull)) lfi_error *trap_describe(struct task *task);

#endif
