#include "trap.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "backtrace/lfi_backtrace.h"
#include "error.h"
#include "guest_memory.h"
#include "sandbox.h"

enum { MESSAGE_SIZE = 160, BACKTRACE_SIZE = 40960 };

static const char *arithmetic_cause(int code) {
    if (code == FPE_INTDIV || code == FPE_INTOVF)
        return "integer division by zero, or overflow in a division";
    return "floating-point exception";
}

static void describe_memory_fault(const struct task *task, lfi_error *trap, char *message) {
    const struct slot_layout *layout = &task->memory->module->layout;
    trap->trap = LFI_TRAP_MEMORY;
    if (task->fault.code == SI_KERNEL) { // the processor gave no address
        snprintf(message, MESSAGE_SIZE, "protection fault, such as a misaligned vector access");
        return;
    }
    trap->address = (uint32_t)(task->fault.address - task->cpu.base);
    if (fault_is_elsewhere(task) && task->fault.address >= EDGE_SIZE) {
        trap->address = 0;
        snprintf(message, MESSAGE_SIZE, "segmentation fault: invalid access outside the sandbox");
        return;
    }
    const char *cause = "segmentation fault: invalid access to";
    if (trap->signal == SIGBUS && task->fault.code == BUS_ADRALN) {
        bool is_jump = trap->address == (uint32_t)task->cpu.pc;
        trap->trap = is_jump ? LFI_TRAP_JUMP : LFI_TRAP_MEMORY;
        cause =
            is_jump ? "bus error: jump to misaligned address" : "bus error: misaligned access to";
    } else if (!layout_is_text(layout, (uint32_t)task->cpu.pc) ||
               arch_find_guarded_target(task, trap->address, &trap->address)) {
        trap->trap = LFI_TRAP_JUMP;
        cause = "segmentation fault: jump to non-code address";
    } else if (layout_is_stack_overflow(layout, trap->address,
                                        (uint32_t)task->cpu.registers[ARCH_STACK_POINTER])) {
        trap->trap = LFI_TRAP_STACK_OVERFLOW;
        cause = "stack overflow: invalid access to";
    } else if (trap->address < EDGE_SIZE) {
        cause = "segmentation fault: null pointer access to";
    }
    snprintf(message, MESSAGE_SIZE, "%s 0x%x", cause, trap->address);
}

static void describe_signal(const struct task *task, lfi_error *trap, char *message) {
    const char *cause = trap->signal == SIGABRT ? "aborted" : sigdescr_np(trap->signal);
    trap->trap = trap->signal == SIGABRT ? LFI_TRAP_ABORT : LFI_TRAP_SIGNAL;
    if (task->sandbox->ending.kind == ENDED_BY_FAULT) {
        trap->trap = trap->signal == SIGFPE ? LFI_TRAP_ARITHMETIC : LFI_TRAP_INSTRUCTION;
        trap->address = (uint32_t)task->cpu.pc;
        if (trap->signal == SIGSEGV || trap->signal == SIGBUS) {
            trap->address = 0;
            describe_memory_fault(task, trap, message);
            return;
        }
        if (trap->signal == SIGFPE)
            cause = arithmetic_cause(task->fault.code);
        else
            cause = trap->signal == SIGILL ? "illegal instruction" : "trap instruction";
    }
    snprintf(message, MESSAGE_SIZE, "%s", cause ? cause : "real-time signal");
}

static bool read_word(const void *task, uint32_t address, uint64_t *word) {
    return guest_read(task, word, (lfi_ptr){address}, sizeof *word) == 0;
}

// `message` has room for MESSAGE_SIZE bytes.
static lfi_error cause_of_ending(const lfi_sandbox *sandbox, char *message) {
    lfi_error trap = {.kind = LFI_ERROR_TRAP, .signal = sandbox->ending.number, .message = message};
    switch (sandbox->ending.kind) {
    case ENDED_BY_TIMEOUT:
        return (lfi_error){.kind = LFI_ERROR_TIMEOUT, .message = "timed out"};
    case ENDED_BY_INTERRUPT:
        return (lfi_error){.kind = LFI_ERROR_INTERRUPTED, .message = "interrupted"};
    case ENDED_BY_EXIT:
        snprintf(message, MESSAGE_SIZE, "the library exited with status %d",
                 sandbox->ending.number);
        return (lfi_error){
            .kind = LFI_ERROR_EXITED, .exit_status = sandbox->ending.number, .message = message};
    case ENDED_BY_STALE_CALLBACK:
        trap.trap = LFI_TRAP_JUMP;
        trap.message = "call to a callback that is not in use";
        return trap;
    case ENDED_BY_NESTING:
        trap.trap = LFI_TRAP_STACK_OVERFLOW;
        trap.message = "stack overflow: calls between the host and guests are nested too deep";
        return trap;
    case ENDED_BY_BAD_STACK:
        trap.trap = LFI_TRAP_STACK_OVERFLOW;
        trap.message = "stack overflow: the stack does not hold the call's arguments";
        return trap;
    default:
        describe_signal(sandbox->culprit ? sandbox->culprit : &sandbox->task, &trap, message);
        return trap;
    }
}

lfi_error *trap_refusal(lfi_sandbox *sandbox) {
    if (sandbox->ending.is_reported)
        return error_new(LFI_ERROR_STOPPED, "an earlier call stopped this sandbox: reset it");
    sandbox->ending.is_reported = true;
    errno = ENOMEM;
    if (sandbox->ending.kind == ENDED_BY_HOST_FAILURE)
        return error_from_mapping("change the guest's memory");
    char message[MESSAGE_SIZE];
    lfi_error cause = cause_of_ending(sandbox, message);
    cause.backtrace = "";
    return error_copy(&cause);
}

// A host function's error comes first, unless it may only be the effect of a deadline or an
// interrupt. Each call in progress reports those.
static lfi_error *take_cause(lfi_sandbox *sandbox) {
    struct ending *ending = &sandbox->ending;
    lfi_error *error = ending->host_error;
    ending->host_error = NULL;
    if (ending->kind == ENDED_BY_TIMEOUT || ending->kind == ENDED_BY_INTERRUPT) {
        lfi_error_free(error);
        error = NULL;
        ending->is_reported = false;
    }
    if (!error)
        return trap_refusal(sandbox);
    ending->is_reported = true;
    return error;
}

lfi_error *trap_describe(struct task *task) {
    lfi_error *cause = take_cause(task->sandbox);
    if (cause->backtrace[0]) // it came from a nested call
        return cause;
    arch_prepare_backtrace(task);
    char backtrace[BACKTRACE_SIZE];
    struct lfi_backtrace_guest guest = {
        .file = task->memory->module->file,
        .file_size = task->memory->module->file_size,
        .registers = task->cpu.registers,
        .register_count = ARCH_REGISTER_COUNT,
        .pc = (uint32_t)task->cpu.pc,
        .read_word = read_word,
        .context = task,
    };
    lfi_backtrace_write(&guest, backtrace, sizeof backtrace);
    lfi_error traced = *cause;
    traced.backtrace = backtrace;
    lfi_error *error = error_copy(&traced);
    lfi_error_free(cause);
    return error;
}
