// --trace. docs/debugging.md shows the format.
//
//   trace.c      turns events into lines, and writes them
//   calls.c      what each call's arguments are
//   values.c     how each kind of argument is shown
//   constants.c  the names of flags and commands
#ifndef LFI_RUN_TRACE_H
#define LFI_RUN_TRACE_H

#include <lfi.h>

// Call this just before the run. `timeout` is the run's, in nanoseconds, or 0.
lfi_error *trace_start(lfi_sandbox *sandbox, uint64_t timeout);

#endif
