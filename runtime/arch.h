// What each architecture provides. Its own cpu.h defines struct cpu and the ARCH_ constants;
// its arch_calls.h adds rows to the table of runtime calls.
#ifndef LFI_ARCH_H
#define LFI_ARCH_H

#include <stdbool.h>
#include <ucontext.h>

#include "cpu.h"
#include "lfi.h"

// For each engine. Fails if this machine's processors cannot confine a guest.
lfi_error *arch_set_up(void);

// The thread block's distance from the host's thread pointer, the same on every thread.
int32_t arch_thread_block_offset(void);

// The guest's AT_HWCAP or AT_HWCAP2: the features that the processor has and the verifier accepts.
uint64_t arch_hardware_capabilities(unsigned long entry);

// Gives sandbox->cpu what follows from the slot and the module.
void arch_init(lfi_sandbox *sandbox);
// Forgets the guest's registers.
void arch_clear(struct cpu *cpu, uint64_t thread_pointer);

// cpu.h has these inline, since they are on the path of every call:
//   arch_select(cpu, thread)   readies this thread for the guest
//   arch_deselect(cpu)   after it has left
//   arch_forget_selection()   when this thread's record passes to another
//   arch_thread_pointer(cpu)   while it is not selected

struct suspended_cpu {
    struct thread_block block;
    uint64_t stack_pointer, pc, host_stack;
};

// Around another entry on this thread, while the guest of `cpu` is in a host function. Before that
// guest goes on, arch_reselect.
void arch_suspend(struct cpu *cpu, struct suspended_cpu *saved);
void arch_resume(struct cpu *cpu, const struct suspended_cpu *saved);
void arch_reselect(const struct cpu *cpu);

// The guest's registers are in sandbox->cpu unless it made the return call, and then only its stack
// pointer and cpu.float_result are.
struct departure {
    uint64_t result;
    uint64_t has_returned; // or else sandbox->ending is set
};

// Starts the selected guest with the registers that docs/abi.md promises.
struct departure arch_run(struct cpu *cpu, uint32_t entry, uint32_t stack_pointer);

// Calls a function of the selected library. `count` is at most ARCH_INTEGER_ARGUMENTS. `floats` is
// NULL, or has FLOAT_ARGUMENTS.
enum { FLOAT_ARGUMENTS = 8 };
struct departure arch_call(struct cpu *cpu, uint64_t function, const lfi_value *integers,
                           size_t count, const lfi_value *floats, uint32_t stack_pointer);

// Each also defines lfi_sandbox_call_short, which can always leave the work to this.
lfi_outcome call_short_in_general(lfi_value a, lfi_value b, lfi_value c, lfi_value d,
                                  lfi_sandbox *sandbox, lfi_ptr function);

// Makes the registers in sandbox->cpu fit to unwind from.
void arch_prepare_backtrace(lfi_sandbox *sandbox);

// What a program's run leaves as it found it, though a call does not.
uint64_t arch_save_thread(void);
void arch_restore_thread(uint64_t saved);

// Where the runtime calls of the guest in slot zero arrive. It leaves every general register in
// sandbox->cpu, for a debugger.
void debugged_call_entry(void);

// A memcpy that returns false if it faults and the handler calls arch_signal_fail_copy.
bool arch_copy(void *destination, const void *source, size_t size);

uintptr_t arch_signal_pc(const ucontext_t *context);
// Records the interrupted guest's registers, and makes its run or call end once the handler does.
void arch_signal_leave_guest(ucontext_t *context, struct cpu *cpu);
// For a handler, if ARCH_HANDLERS_INHERIT_MODES: puts the host's floating-point modes in place of a
// running guest's. The guest gets its own back when the handler returns.
void arch_signal_use_host_modes(void);
// If a transition expected this fault, lets it go on and returns true.
bool arch_signal_recover(ucontext_t *context);
// Does nothing, and returns false, unless the signal interrupted arch_copy.
bool arch_signal_fail_copy(ucontext_t *context);

// If the guest faulted at `fault` in the guard of a jump, finds where it meant to go.
bool arch_find_guarded_target(const lfi_sandbox *sandbox, uint32_t fault, uint32_t *target);

#endif
