// Reading and changing the context that one of the host's signals interrupted.
#include "sandbox.h"

// In transition.S.
extern const char leave_guest[], interrupt_entry[], turn_back[], copy_failed[], transitions_start[],
    transitions_end[], resumption_start[], resumption_end[], system_call_made[],
    system_call_not_begun[], call_checks_gs[], return_checks_gs[];

uintptr_t arch_signal_pc(const ucontext_t *context) {
    return context->uc_mcontext.gregs[REG_RIP];
}

uintptr_t arch_signal_stack_pointer(const ucontext_t *context) {
    return context->uc_mcontext.gregs[REG_RSP];
}

static bool is_between(const ucontext_t *context, const void *start, const void *end) {
    return arch_signal_pc(context) >= (uintptr_t)start && arch_signal_pc(context) < (uintptr_t)end;
}

static void go_to(ucontext_t *context, const char *code) {
    context->uc_mcontext.gregs[REG_RIP] = (greg_t)code;
}

void arch_signal_leave_guest(ucontext_t *context, struct cpu *cpu) {
    greg_t *saved = context->uc_mcontext.gregs;
    for (int i = 0; i < ARCH_REGISTER_COUNT; i++)
        cpu->registers[i] = saved[place_in_context(i)];
    cpu->pc = saved[REG_RIP];
    saved[REG_RSP] = (greg_t)cpu->host_stack;
    go_to(context, leave_guest);
}

void arch_signal_interrupt_guest(ucontext_t *context, struct cpu *cpu) {
    arch_signal_leave_guest(context, cpu);
    set_flags(cpu, context->uc_mcontext.gregs[REG_EFL]);
    cpu->resumes_fully = true;
    context->uc_mcontext.gregs[REG_EFL] &= ~(1 << DIRECTION_BIT);
    go_to(context, interrupt_entry);
}

void arch_signal_turn_back(ucontext_t *context) {
    if (is_between(context, resumption_start, resumption_end))
        go_to(context, turn_back);
    else if (is_between(context, arch_system_call, system_call_made))
        go_to(context, system_call_not_begun);
}

void arch_signal_use_host_modes(void) {
}

bool arch_signal_recover(ucontext_t *context) {
    enum { CHECK_SIZE = 4, X87_FAULT = 16, X87_PENDING = 0x8080, X87_FLAGS = 0x3f };
    uintptr_t pc = arch_signal_pc(context);
    if (pc == (uintptr_t)call_checks_gs || pc == (uintptr_t)return_checks_gs) {
        context->uc_mcontext.gregs[REG_RIP] += CHECK_SIZE;
        return true;
    }
    // The guest left pending an exception that the host had unmasked, and emms delivered it.
    if (context->uc_mcontext.gregs[REG_TRAPNO] != X87_FAULT ||
        !is_between(context, transitions_start, transitions_end))
        return false;
    struct _libc_fpstate *x87 = context->uc_mcontext.fpregs;
    x87->swd &= ~(X87_PENDING | (X87_FLAGS & ~x87->cwd)); // masked flags may be the host's
    return true;
}

bool arch_signal_fail_copy(ucontext_t *context) {
    if (!is_between(context, arch_copy, copy_failed))
        return false;
    go_to(context, copy_failed);
    return true;
}
