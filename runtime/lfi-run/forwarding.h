// Passing the signals that lfi-run gets on to the guest.
#ifndef LFI_RUN_FORWARDING_H
#define LFI_RUN_FORWARDING_H

#include <lfi.h>

// Call this just before the run. No stop of lfi-run outlasts `timeout`, in nanoseconds, unless it
// is 0.
void forwarding_start(lfi_sandbox *sandbox, uint64_t timeout);

// After the run, lets signals end lfi-run again. If the guest died of `fatal_signal` and that had
// been passed on, lfi-run dies of it too: by this a shell knows to leave a loop after Ctrl-C.
void forwarding_finish(int fatal_signal);

#endif
