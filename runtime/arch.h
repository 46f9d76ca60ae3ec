// What each architecture provides. Its own cpu.h defines struct cpu and the ARCH_ constants;
// its arch_calls.h adds rows to the table of runtime calls.
#ifndef LFI_ARCH_H
#define LFI_ARCH_H

#include <stdbool.h>
#include <ucontext.h>

#include "cpu.h"
#include "lfi.h"

// Fails if this machine's processors cannot confine a guest.
lfi_error *arch_check_machine(void);

// The thread block's distance from the host's thread pointer, the same on every thread.
int32_t arch_thread_block_offset(void);

// The guest's AT_HWCAP or AT_HWCAP2: the features that the processor has and the verifier accepts.
uint64_t arch_hardware_capabilities(unsigned long entry);

// Starts the guest with the registers that docs/abi.md promises. Returns when sandbox->ending is
// set, with the guest's last registers in sandbox->cpu.
lfi_error *arch_run(lfi_sandbox *sandbox, uint32_t entry, uint32_t stack_pointer);

// Where the runtime calls of the guest in slot zero arrive. It leaves every general register in
// sandbox->cpu, for a debugger.
void debugged_call_entry(void);

// A memcpy that returns false if it faults and the handler calls arch_signal_fail_copy.
bool arch_copy(void *destination, const void *source, size_t size);

uintptr_t arch_signal_pc(const ucontext_t *context);
// Records the interrupted guest's registers, and makes arch_run return once the handler does.
void arch_signal_leave_guest(ucontext_t *context, struct cpu *cpu);
// For a handler, if ARCH_HANDLERS_INHERIT_MODES: puts the host's floating-point modes in place of a
// running guest's. The guest gets its own back when the handler returns.
void arch_signal_use_host_modes(void);
// Does nothing, and returns false, unless the signal interrupted arch_copy.
bool arch_signal_fail_copy(ucontext_t *context);

// If the guest faulted at `fault` in the guard of a jump, finds where it meant to go.
bool arch_find_guarded_target(const lfi_sandbox *sandbox, uint32_t fault, uint32_t *target);

#endif
