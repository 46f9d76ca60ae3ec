// How a debugger finds the registers of the guest in slot zero while the runtime serves its call.
// lfi-run/gdb_guest.py is the reader.
#ifndef LFI_DEBUGGING_H
#define LFI_DEBUGGING_H

#include "layout.h"
#include "lfi.h"

// Past the edge that follows slot zero, and so out of the guest's reach.
#define DEBUGGER_RECORD_ADDRESS (SLOT_SIZE + EDGE_SIZE)

struct debugger_record {
    const uint64_t *registers; // by DWARF number, and then the program counter
    void (*call_entry)(void);  // here the guest's registers are not yet saved
};

// For the sandbox in slot zero, whose reservation includes the record's page.
lfi_error *debugging_announce(lfi_sandbox *sandbox);

#endif
