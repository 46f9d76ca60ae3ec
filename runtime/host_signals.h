// Host signals while a guest runs: its faults, the watchdog's, and those that its writes raise.
#ifndef LFI_HOST_SIGNALS_H
#define LFI_HOST_SIGNALS_H

#include <signal.h>

#include "lfi.h"

// Those that the runtime handles.
sigset_t host_signals_claimed(void);

lfi_error *host_signals_install(void);

// Blocks SIGPIPE and SIGXFSZ, which then wait to be taken.
void host_signals_block_write_signals(sigset_t *previous);
// Consumes and returns the one that a write on this thread just raised, or 0.
int host_signals_take_write_signal(void);

#endif
