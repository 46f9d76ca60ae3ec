#include "trap.h"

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

static void describe_memory_fault(const lfi_sandbox *sandbox, lfi_error *trap, char *message) {
    const struct slot_layout *layout = &sandbox->module->layout;
    if (sandbox->ending.fault_code == SI_KERNEL) { // the processor gave no address
        snprintf(message, MESSAGE_SIZE, "protection fault, such as a misaligned vector access");
        return;
    }
    trap->address = (uint32_t)(sandbox->ending.address - (uintptr_t)sandbox->base);
    const char *cause = "segmentation fault: invalid access to";
    if (trap->signal == SIGBUS && sandbox->ending.fault_code == BUS_ADRALN)
        cause = trap->address == (uint32_t)sandbox->cpu.pc ? "bus error: jump to misaligned address"
                                                           : "bus error: misaligned access to";
    else if (!layout_is_text(layout, (uint32_t)sandbox->cpu.pc) ||
             arch_find_guarded_target(sandbox, trap->address, &trap->address))
        cause = "segmentation fault: jump to non-code address";
    else if (layout_is_stack_overflow(layout, trap->address,
                                      (uint32_t)sandbox->cpu.registers[ARCH_STACK_POINTER]))
        cause = "stack overflow: invalid access to";
    else if (trap->address < EDGE_SIZE)
        cause = "segmentation fault: null pointer access to";
    snprintf(message, MESSAGE_SIZE, "%s 0x%x", cause, trap->address);
}

static void describe_signal(const lfi_sandbox *sandbox, lfi_error *trap, char *message) {
    const char *cause = trap->signal == SIGABRT ? "aborted" : sigdescr_np(trap->signal);
    if (sandbox->ending.kind == ENDED_BY_FAULT) {
        trap->address = (uint32_t)sandbox->cpu.pc;
        if (trap->signal == SIGSEGV || trap->signal == SIGBUS) {
            trap->address = 0;
            describe_memory_fault(sandbox, trap, message);
            return;
        }
        if (trap->signal == SIGFPE)
            cause = arithmetic_cause(sandbox->ending.fault_code);
        else
            cause = trap->signal == SIGILL ? "illegal instruction" : "trap instruction";
    }
    snprintf(message, MESSAGE_SIZE, "%s", cause ? cause : "real-time signal");
}

static bool read_word(const void *sandbox, uint32_t address, uint64_t *word) {
    return guest_read(sandbox, word, (guest_ptr){address}, sizeof *word) == 0;
}

lfi_error *trap_describe(lfi_sandbox *sandbox) {
    if (sandbox->ending.kind == ENDED_BY_HOST_FAILURE)
        return error_new(LFI_ERROR_HOST, "cannot change the guest's memory: the process is out of "
                                         "mappings (vm.max_map_count)");
    char message[MESSAGE_SIZE] = "timed out", backtrace[BACKTRACE_SIZE];
    lfi_error trap = {.kind = LFI_ERROR_TIMEOUT, .message = message, .backtrace = backtrace};
    if (sandbox->ending.kind != ENDED_BY_TIMEOUT) {
        trap.kind = LFI_ERROR_TRAP;
        trap.signal = sandbox->ending.number;
        describe_signal(sandbox, &trap, message);
    }
    struct lfi_backtrace_guest guest = {
        .file = sandbox->module->file,
        .file_size = sandbox->module->file_size,
        .registers = sandbox->cpu.registers,
        .register_count = ARCH_REGISTER_COUNT,
        .pc = (uint32_t)sandbox->cpu.pc,
        .read_word = read_word,
        .context = sandbox,
    };
    lfi_backtrace_write(&guest, backtrace, sizeof backtrace);
    return error_copy(&trap);
}
