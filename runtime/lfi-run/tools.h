// --gdb and --perf-map. docs/debugging.md describes them.
#ifndef LFI_RUN_TOOLS_H
#define LFI_RUN_TOOLS_H

#include <lfi.h>

#include "options.h"

// Gives the process to gdb. To run the program, gdb will start `runtime`, a command for an lfi-run.
_Noreturn void become_gdb(const struct options *options, struct words runtime, bool is_emulated);

// For --debuggee: tells gdb that the program is in place.
void stop_at_start(void);
// For --debuggee: shows gdb a signal that ended the guest without a fault, as abort's does.
void stop_at_end(const lfi_error *error);

void write_perf_map(lfi_sandbox *sandbox);

#endif
