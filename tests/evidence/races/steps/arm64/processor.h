// Breakpoints, and the invariants of docs/rules-arm64.md as a signal's context shows them.
#ifndef PROCESSOR_H
#define PROCESSOR_H

#include <ucontext.h>

enum { DUMPED_STACK_POINTER = 31 }; // its place among the words that the puppet dumps

typedef uint32_t breakpoint;
#define BREAKPOINT 0xd4200000

static inline uintptr_t pc_in(const ucontext_t *context) {
    return context->uc_mcontext.pc;
}

static inline uintptr_t stack_pointer_in(const ucontext_t *context) {
    return context->uc_mcontext.sp;
}

static inline uintptr_t rewind_to_breakpoint(ucontext_t *context) {
    return pc_in(context);
}

// The bits of PSTATE that no instruction of a guest's can change.
static inline uint64_t hosts_flags_in(const ucontext_t *context) {
    enum { BRANCH_TYPE = 3 << 10 };
    return context->uc_mcontext.pstate & ~(CONDITION_FLAGS | BRANCH_TYPE);
}

static inline bool follows_register(const char *text, int number) {
    char base[8], branch[8];
    snprintf(base, sizeof base, "[x%d", number);
    snprintf(branch, sizeof branch, "r x%d\n", number);
    return strstr(text, base) || strstr(text, branch) || (number == LR && strstr(text, " ret\n"));
}

// The guest is about to run the instruction `text`, and may have just been resumed.
static inline void check_invariants(const struct cpu *cpu, const ucontext_t *context,
                                    const char *text, bool is_resuming) {
    static const int address_registers[] = {ADDRESS_REGISTERS, LR};
    const unsigned long long *x = context->uc_mcontext.regs;
    uint64_t slack = is_resuming ? 0 : MIB / 2, reach = (1UL << 32) + 2 * slack;
    CHECK(stack_pointer_in(context) - cpu->base + slack < reach);
    EQUAL(x[BASE], cpu->base);
    EQUAL(x[BASE8], cpu->base + 8);
    EQUAL(x[THREAD], cpu);
    EACH(number, address_registers) {
        bool is_call = !is_resuming && *number == LR && x[LR] == (uintptr_t)cpu->block.entry;
        if (follows_register(text, *number) && !is_call)
            CHECK(x[*number] - cpu->base + slack < reach);
    }
}

#endif
