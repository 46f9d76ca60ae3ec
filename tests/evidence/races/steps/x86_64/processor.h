// Breakpoints, and the invariants of docs/rules-x86_64.md as a signal's context shows them.
#ifndef PROCESSOR_H
#define PROCESSOR_H

#include <asm/prctl.h>
#include <ucontext.h>

enum { DUMPED_STACK_POINTER = 4 }; // its place among the words that the puppet dumps

typedef uint8_t breakpoint;
#define BREAKPOINT 0xcc

static inline uintptr_t pc_in(const ucontext_t *context) {
    return context->uc_mcontext.gregs[REG_RIP];
}

static inline uintptr_t stack_pointer_in(const ucontext_t *context) {
    return context->uc_mcontext.gregs[REG_RSP];
}

static inline uintptr_t rewind_to_breakpoint(ucontext_t *context) {
    return --context->uc_mcontext.gregs[REG_RIP];
}

// The flags that no instruction of a guest's can change. Resuming a breakpoint may set bit 16.
static inline uint64_t hosts_flags_in(const ucontext_t *context) {
    enum { ARITHMETIC = 0x8d5, DIRECTION = 0x400, RESUME = 0x10000 };
    return context->uc_mcontext.gregs[REG_EFL] & ~(ARITHMETIC | DIRECTION | RESUME);
}

// The guest is about to run the instruction `text`, and may have just been resumed.
static inline void check_invariants(const struct cpu *cpu, const ucontext_t *context,
                                    const char *text, bool is_resuming) {
    (void)text;
    uint64_t gs_base, slack = is_resuming ? 0 : MIB / 2, pc = pc_in(context) - cpu->base;
    CHECK(stack_pointer_in(context) - cpu->base + slack < (1UL << 32) + 2 * slack);
    CHECK(!is_resuming || cpu->map[pc] == (uint8_t)pc);
    SUCCEEDS(syscall(SYS_arch_prctl, ARCH_GET_GS, &gs_base));
    EQUAL(gs_base, cpu->base);
    EQUAL(thread_block.address >> 32, cpu->base >> 32);
    EQUAL(thread_block.target >> 32, cpu->base >> 32);
}

#endif
