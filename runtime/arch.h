// What each architecture provides. Its own cpu.h defines struct cpu and the ARCH_ constants;
// its arch_calls.h adds rows to the table of runtime calls.
#ifndef LFI_ARCH_H
#define LFI_ARCH_H

#include <signal.h>
#include <stdbool.h>
#include <ucontext.h>

#include "cpu.h"
#include "lfi.h"

// For each engine. Fails if this machine's processors cannot confine a guest.
lfi_error *arch_set_up(void);

// The thread block's distance from the host's thread pointer, the same on every thread.
int32_t arch_thread_block_offset(void);

// The guest's AT_HWCAP or AT_HWCAP2: the features that the processor has and the verifier accepts.
// AT_LFI_FEATURES is ours, and spares its C library `cpuid`.
enum { AT_LFI_FEATURES = 0x8000 };
uint64_t arch_hardware_capabilities(unsigned long entry);

// Gives `cpu` what follows from the slot and its module.
struct address_space;
void arch_init(struct cpu *cpu, const struct address_space *memory);
// Forgets the guest's registers.
void arch_clear(struct cpu *cpu, uint64_t thread_pointer);
// Gives it those that docs/abi.md promises at a program's start, and parks it.
void arch_start(struct cpu *cpu, uint32_t entry, uint32_t stack_pointer);
// Copies the registers of a parked `parent` that is in a call, for `child` in its own slot.
void arch_clone(struct cpu *child, const struct cpu *parent);
void arch_set_thread_pointer(struct cpu *cpu, uint64_t value);

// cpu.h has these inline, since they are on the path of every call:
//   arch_select(cpu, thread)   readies this thread for the guest
//   arch_deselect(cpu)   after it has left
//   arch_forget_selection()   when this thread's record passes to another
//   arch_thread_pointer(cpu)   while it is not selected
//   arch_park(cpu)   in a program's call: moves into `cpu` all that this thread still has of it
//   arch_unpark(cpu)   before it resumes, on any thread
//   arch_pause()   in a loop that waits for another core
//   arch_call_number(cpu), arch_call_argument(cpu, index), arch_set_result(cpu, value)

struct suspended_cpu {
    struct thread_block block;
    uint64_t stack_pointer, pc, host_stack;
};

// Around another entry on this thread, while the guest of `cpu` is in a host function. Before that
// guest goes on, arch_reselect.
void arch_suspend(struct cpu *cpu, struct suspended_cpu *saved);
void arch_resume(struct cpu *cpu, const struct suspended_cpu *saved);
void arch_reselect(const struct cpu *cpu);

// The guest's registers are in its cpu unless it made the return call, and then only its stack
// pointer and cpu.float_result are.
struct departure {
    uint64_t result;
    uint64_t has_returned; // or else sandbox->ending is set
};

// Resumes an unparked guest, and then whichever ones `serve` names, until that is none.
struct departure arch_run(struct cpu *cpu);

// The transitions call this for a runtime call, or after a signal. It returns whom to resume.
struct task;
struct task *serve(struct task *task, bool is_call);

// Calls a function of the selected library. `count` is at most ARCH_INTEGER_ARGUMENTS. `floats` is
// NULL, or has FLOAT_ARGUMENTS.
enum { FLOAT_ARGUMENTS = 8 };
struct departure arch_call(struct cpu *cpu, uint64_t function, const lfi_value *integers,
                           size_t count, const lfi_value *floats, uint32_t stack_pointer);

// Each also defines lfi_sandbox_call_short, which can always leave the work to this.
lfi_outcome call_short_in_general(lfi_value a, lfi_value b, lfi_value c, lfi_value d,
                                  lfi_sandbox *sandbox, lfi_ptr function);

// Makes the registers in its cpu fit to unwind from.
void arch_prepare_backtrace(struct task *task);

// What a program's run leaves as it found it, though a call does not.
uint64_t arch_save_thread(void);
void arch_restore_thread(uint64_t saved);

// A runtime call leaves some of a guest's floating-point state in the processor. These go around
// whatever it runs of the host's, which then has the default modes, and can leave nothing behind.
void arch_set_modes_aside(struct float_state *saved);
void arch_take_modes_back(const struct float_state *saved);

// Where a program's runtime calls arrive.
void call_entry(void);

// A memcpy that returns false if it faults and the handler calls arch_signal_fail_copy. It moves
// four bytes as one.
bool arch_copy(void *destination, const void *source, size_t size);

// Makes a system call, unless `*is_unwanted`. Then it returns CALL_NOT_BEGUN.
long arch_system_call(const volatile void *is_unwanted, const long number_and_arguments[7]);

// Guests' signal handlers -------------------------------------------------------------------------

// For a task that a signal took out of its code: moves it, with no change in meaning, to where its
// registers are all its own and it can be resumed. Safety does not rest on this.
void arch_settle(struct task *task);
// Makes a task that is in a call make it again when it resumes, if its code allows.
bool arch_rewind_call(struct task *task);

// Both take a parked task, and fail if its stack is bad. The first has it resume in the handler,
// with a frame below `top`. The second takes every register from the frame that it returned to.
struct signal_context;
struct signal_action;
bool arch_enter_handler(struct task *task, uint32_t top, const struct signal_action *action,
                        const siginfo_t *info, const struct signal_context *context);
bool arch_leave_handler(struct task *task, struct signal_context *context);

// The host's signal handlers ----------------------------------------------------------------------

uintptr_t arch_signal_pc(const ucontext_t *context);
uintptr_t arch_signal_stack_pointer(const ucontext_t *context);
// Records the interrupted guest's registers, and makes its run or call end once the handler does.
void arch_signal_leave_guest(ucontext_t *context, struct cpu *cpu);
// Records them, and has `serve` called instead.
void arch_signal_interrupt_guest(ucontext_t *context, struct cpu *cpu);
// After `is_kicked` is set: turns back a thread that has checked it, and is about to resume a guest
// or to make arch_system_call's call.
void arch_signal_turn_back(ucontext_t *context);
// For a handler, if ARCH_HANDLERS_INHERIT_MODES: puts the host's floating-point modes in place of a
// running guest's, and clears its exception flags. It gets both back when the handler returns.
void arch_signal_use_host_modes(void);
// If a transition expected this fault, lets it go on and returns true.
bool arch_signal_recover(ucontext_t *context);
// Does nothing, and returns false, unless the signal interrupted arch_copy.
bool arch_signal_fail_copy(ucontext_t *context);

// If the guest faulted at `fault` in the guard of a jump, finds where it meant to go.
bool arch_find_guarded_target(const struct task *task, uint32_t fault, uint32_t *target);

#endif
