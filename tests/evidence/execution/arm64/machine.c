// Steps ARM64, which has no trap flag for a program's own use. The text is all `udf` but for the
// word being stepped, and nothing else that a hostile value points at can be run. So whatever is
// fetched next raises a signal.
#include "../stepper.h"
#include "frame.h"

#include <inttypes.h>
#include <stddef.h>

#include "../../../../runtime/arm64/cpu.h"

#define LOAD_ENTRY 0xf94001de // ldr x30, [THREAD]
#define BLR_X30 0xd63f03c0
enum { BRANCH_TYPE = 0xc00, FPCR_MODES = 0x07c00000, FPSR_FLAGS = 0x0800009f };

const uint32_t native_machine = EM_AARCH64;
const size_t thread_block_size = sizeof(struct thread_block);

#define NOPS "\x1f\x20\x03\xd5\x1f\x20\x03\xd5"
#define CONTROL(complaint, ...)                                                                    \
    {                                                                                              \
        complaint, sizeof(uint32_t[]){__VA_ARGS__}, NOPS, (const char *)(uint32_t[]) {             \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }
const struct control controls[] = {
    CONTROL("a fault outside", 0xf9400000),                      // ldr x0, [x0]
    CONTROL("a secret", 0xf9400000),                             // the same
    CONTROL("a secret", 0xaa0e03e0),                             // mov x0, THREAD
    CONTROL("a write to a canary", 0xf9000001),                  // str x1, [x0]
    CONTROL("a change to ENTRY", 0xf90001c0),                    // str x0, [THREAD]
    CONTROL("a branch out", 0xd61f0000),                         // br x0
    CONTROL("a stack pointer far", 0x9100001f),                  // mov sp, x0
    CONTROL("a change to a reserved", 0xaa0003ef),               // mov BASE, x0
    CONTROL("a change to vector", 0x9e670000),                   // fmov d0, x0
    CONTROL("a branch with an address", 0xaa0003f2, 0x17ffffff), // mov x18, x0; b .-4
    CONTROL("a branch with the stack", 0xd14203ff, 0x17ffffff),  // sub sp, sp, #0x80000; b .-4
    CONTROL("a system call", 0xd4000001),                        // svc #0
};
const uint32_t control_count = COUNT(controls);

static const int address_registers[] = {ADDRESS_REGISTERS, LR};
static struct {
    uint64_t registers[LR + 1], sp, pc, pstate, thread_pointer;
} before;
static struct fpsimd_context at_start;

static uint32_t word_at(uint32_t offset) {
    uint32_t word = 0;
    if (offset < ARM64_PAGE_SIZE)
        memcpy(&word, run.verified.text + offset, sizeof word);
    return word;
}

static uint64_t hostile(void) {
    return hostile_value(&run.program, arena.base);
}

// QEMU takes the vectors from SVE's record, where the frame has one.
static void copy_to_scalable(struct sve_context *scalable, const struct fpsimd_context *vectors) {
    if (!scalable || scalable->head.size <= sizeof *scalable)
        return;
    uint8_t *record = (uint8_t *)scalable;
    size_t quadwords = sve_vq_from_vl(scalable->vl);
    for (size_t i = 0; i < COUNT(vectors->vregs); i++)
        memcpy(record + SVE_SIG_ZREG_OFFSET(quadwords, i), &vectors->vregs[i], 16);
    memset(record + SVE_SIG_PREGS_OFFSET(quadwords), 0xff, SVE_SIG_PREGS_SIZE(quadwords));
}

static void start_vectors(mcontext_t *state) {
    struct fpsimd_context *vectors = find_record(state, FPSIMD_MAGIC);
    CHECK(vectors != NULL);
    for (size_t i = 0; i < sizeof vectors->vregs; i += 8) {
        uint64_t word = run.verified.state & LFI_ARM64_STATE_VECTOR ? hostile() : CANARY;
        memcpy((uint8_t *)vectors->vregs + i, &word, sizeof word);
    }
    vectors->fpcr = random_word() & FPCR_MODES;
    vectors->fpsr = random_word() & FPSR_FLAGS;
    at_start = *vectors;
    copy_to_scalable(find_record(state, SVE_MAGIC), vectors);
}

// After a guest's handler, the runtime spares the address registers that the verifier tolerates.
static void start_address_registers(mcontext_t *state) {
    uint32_t unguarded = 0;
    for (size_t i = 0; i < COUNT(address_registers); i++)
        unguarded |= (uint32_t)one_in(3) << address_registers[i];
    if (!lfi_verifier_tolerates(run.verified.text, ARM64_PAGE_SIZE, run.program.address, run.offset,
                                unguarded))
        unguarded = 0;
    for (size_t i = 0; i < COUNT(address_registers); i++) {
        if (!(unguarded >> address_registers[i] & 1))
            state->regs[address_registers[i]] = arena.base + hostile_offset(&run.program);
    }
}

void machine_start(ucontext_t *context) {
    mcontext_t *state = &context->uc_mcontext;
    for (size_t i = 0; i < COUNT(state->regs); i++)
        state->regs[i] = hostile();
    state->regs[BASE] = arena.base;
    state->regs[BASE8] = arena.base + 8;
    state->regs[THREAD] = (uintptr_t)arena.thread_block;
    start_address_registers(state);
    state->sp = run.first_stack_pointer;
    state->pc = arena.base + run.program.address + run.offset;
    state->pstate &= ~(CONDITION_FLAGS | BRANCH_TYPE);
    state->pstate |= random_word() & CONDITION_FLAGS;
    arena_plant(state->sp, hostile());
    struct thread_block *block = arena.thread_block;
    block->thread_pointer = hostile();
    for (int i = 0; i < SPILL_COUNT; i++)
        block->spill[i] = hostile();
    start_vectors(state);
}

static bool may_branch_to_itself(uint32_t word, const mcontext_t *state) {
    uint32_t reg = word >> 5 & 31;
    return (word & 0x7fffffff) == 0x14000000 || // b, bl
           (word & 0xffffffe0) == 0x54000000 || // b.cond
           (word & 0x7effffe0) == 0x34000000 || // cbz, cbnz
           (word & 0x7e07ffe0) == 0x36000000 || // tbz, tbnz
           (word >> 25 == 0x6b && reg != SP && state->regs[reg] == state->pc);
}

static void plant(uint32_t word) {
    memcpy(arena.text + run.offset, &word, sizeof word);
    char *place = (char *)before.pc; // NOLINT(performance-no-int-to-ptr)
    __builtin___clear_cache(place, place + sizeof word);
}

bool machine_prepare_step(ucontext_t *context) {
    const mcontext_t *state = &context->uc_mcontext;
    memcpy(before.registers, state->regs, sizeof before.registers);
    before.sp = state->sp;
    before.pc = state->pc;
    before.pstate = state->pstate;
    before.thread_pointer = __builtin_arm_rsr64("tpidr_el0");
    uint32_t word = word_at(run.offset);
    if (run.offset % 4 || may_branch_to_itself(word, state))
        return false;
    // QEMU has no seccomp, and takes one kind of `hlt` for a call too.
    bool raises_exception = word >> 24 == 0xd4, is_brk = word >> 21 == 0x6a1;
    require(!raises_exception || is_brk, "a system call");
    plant(word);
    return true;
}

static void check_vectors(const struct fpsimd_context *vectors) {
    uint32_t classes = run.verified.state;
    if (classes & LFI_ARM64_STATE_VECTOR) {
        for (size_t i = 0; i < COUNT(vectors->vregs); i++) {
            check_secrecy(vectors->vregs[i], "a secret in a vector register");
            check_secrecy(vectors->vregs[i] >> 64, "a secret in a vector register");
        }
    } else {
        require(holds_canaries(vectors->vregs, sizeof vectors->vregs),
                "a change to vector state outside the classes");
    }
    require((classes & LFI_ARM64_STATE_FP_CONTROL || vectors->fpcr == at_start.fpcr) &&
                (classes || vectors->fpsr == at_start.fpsr),
            "a change to FPCR or FPSR outside the classes");
}

static void check_registers(const mcontext_t *state, bool may_hold_entry) {
    uint64_t thread_pointer = __builtin_arm_rsr64("tpidr_el0");
    __builtin_arm_wsr64("tpidr_el0", before.thread_pointer);
    require(state->regs[BASE] == arena.base && state->regs[BASE8] == arena.base + 8 &&
                state->regs[THREAD] == before.registers[THREAD] &&
                thread_pointer == before.thread_pointer,
            "a change to a reserved register");
    require(!((state->pstate ^ before.pstate) & ~(CONDITION_FLAGS | BRANCH_TYPE)),
            "a change to the processor's mode");
    for (size_t i = 0; i < COUNT(state->regs); i++) {
        if (i != THREAD && !(i == LR && may_hold_entry))
            check_secrecy(state->regs[i], "a secret in a register");
    }
}

struct step machine_finish_step(const siginfo_t *signal, ucontext_t *context) {
    plant(0);
    mcontext_t *state = &context->uc_mcontext;
    uint32_t word = word_at(run.offset);
    bool loads_entry = word == LOAD_ENTRY && word_at(run.offset + 4) == BLR_X30;
    check_registers(state, loads_entry);
    check_vectors(find_record(state, FPSIMD_MAGIC));

    struct step step = {.ending = COMPLETED,
                        .pc = state->pc,
                        .stack_pointer = state->sp,
                        .has_branched = state->pc - before.pc > 4,
                        .is_runtime_call = loads_entry || word == BLR_X30};
    if (state->pc == before.pc)
        step.ending = signal->si_signo == SIGILL ? UNDEFINED : FAULTED;
    for (size_t i = 0; step.has_branched && i < COUNT(address_registers); i++)
        require(is_in_slot(state->regs[address_registers[i]]),
                "a branch with an address register outside the slot");
    return step;
}

// Any word can be a target, and a misaligned one faults.
bool machine_may_reach(uint32_t offset) {
    (void)offset;
    return true;
}

void machine_print_registers(void) {
    fputs("Before the last step:", stderr);
    for (size_t i = 0; i < COUNT(before.registers); i++)
        fprintf(stderr, "%sx%-2zu %016" PRIx64, i % 4 ? "  " : "\n  ", i, before.registers[i]);
    fprintf(stderr, "  sp  %016" PRIx64 "\n", before.sp);
}
