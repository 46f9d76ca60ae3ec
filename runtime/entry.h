// Entering a guest in the general way: with a deadline, nested, or on an unprepared thread.
#ifndef LFI_ENTRY_H
#define LFI_ENTRY_H

#include "claim.h"

struct entry {
    struct claim *claim;
    lfi_sandbox *outer; // whose host function makes this entry, or NULL
    uint32_t outer_call_stack;
    struct suspended_cpu outer_cpu;
};

// On success the guest is selected, and entry_leave must follow. That returns why it ended, unless
// it returned.
lfi_error *entry_begin(struct entry *entry, struct claim *claim);
lfi_error *entry_leave(const struct entry *entry, struct departure departure);

// Runs a library up to its return call.
lfi_error *entry_start(struct claim *claim, const char *const *arguments,
                       const char *const *environment);

#endif
