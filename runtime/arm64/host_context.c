// Reading and changing the context that one of the host's signals interrupted.
#include "sandbox.h"

// In transition.S.
extern const char leave_guest[], interrupt_entry[], turn_back[], copy_failed[], resumption_start[],
    resumption_end[], system_call_made[], system_call_not_begun[];

uintptr_t arch_signal_pc(const ucontext_t *context) {
    return context->uc_mcontext.pc;
}

uintptr_t arch_signal_stack_pointer(const ucontext_t *context) {
    return context->uc_mcontext.sp;
}

static bool is_between(const ucontext_t *context, const void *start, const void *end) {
    return arch_signal_pc(context) >= (uintptr_t)start && arch_signal_pc(context) < (uintptr_t)end;
}

static void go_to(ucontext_t *context, const char *code) {
    enum { PSTATE_BTYPE = 3 << 10 };
    context->uc_mcontext.pc = (uintptr_t)code;
    // Straight after an indirect branch, a host with BTI would demand a landing pad.
    context->uc_mcontext.pstate &= ~PSTATE_BTYPE;
}

void arch_signal_leave_guest(ucontext_t *context, struct cpu *cpu) {
    mcontext_t *saved = &context->uc_mcontext;
    for (int i = 0; i < SP; i++)
        cpu->registers[i] = saved->regs[i];
    cpu->registers[SP] = saved->sp;
    cpu->pc = saved->pc;
    saved->sp = cpu->host_stack;
    go_to(context, leave_guest);
}

void arch_signal_interrupt_guest(ucontext_t *context, struct cpu *cpu) {
    arch_signal_leave_guest(context, cpu);
    cpu->flags = context->uc_mcontext.pstate & CONDITION_FLAGS;
    cpu->resumes_fully = true;
    go_to(context, interrupt_entry);
}

void arch_signal_turn_back(ucontext_t *context) {
    if (is_between(context, resumption_start, resumption_end))
        go_to(context, turn_back);
    else if (is_between(context, arch_system_call, system_call_made))
        go_to(context, system_call_not_begun);
}

bool arch_signal_recover(ucontext_t *context) {
    (void)context;
    return false;
}

bool arch_signal_fail_copy(ucontext_t *context) {
    if (!is_between(context, arch_copy, copy_failed))
        return false;
    go_to(context, copy_failed);
    return true;
}
