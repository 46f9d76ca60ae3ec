// ARM64. While a guest runs, BASE holds its slot's base, and THREAD points to its struct cpu.
#include "arch.h"

#include <asm/hwcap.h>
#include <string.h>
#include <sys/auxv.h>

#include "calls/calls.h"
#include "sandbox.h"
#include "thread.h"

static_assert(offsetof(struct cpu, block) == 0, "THREAD leads to both");
static_assert(offsetof(struct cpu, registers) == CPU_REGISTERS, "offset");
static_assert(offsetof(struct cpu, flags) == CPU_FLAGS, "offset");
static_assert(offsetof(struct cpu, host_stack) == CPU_HOST_STACK, "offset");
static_assert(offsetof(struct cpu, pc) == CPU_PC, "offset");
static_assert(offsetof(struct cpu, state) == CPU_STATE, "offset");
static_assert(offsetof(struct cpu, base) == CPU_BASE, "offset");
static_assert(offsetof(struct cpu, call_stub) == CPU_CALL_STUB, "offset");
static_assert(offsetof(struct cpu, float_result) == CPU_FLOAT_RESULT, "offset");
static_assert(offsetof(struct cpu, fpcr) == CPU_MODES, "offset");
static_assert(offsetof(struct cpu, resumes_fully) == CPU_RESUMES_FULLY, "offset");
static_assert(sizeof(struct cpu) == CPU_SIZE, "size");
static_assert(offsetof(struct cpu, vectors) == CPU_VECTORS, "offset");
static_assert(1 << STATE_VECTOR_BIT == LFI_ARM64_STATE_VECTOR &&
                  1 << STATE_MODES_BIT == LFI_ARM64_STATE_FP_CONTROL,
              "state classes");
static_assert(THREAD > CALL_NUMBER && THREAD <= 18 && BASE > CALL_NUMBER && BASE <= 18, "roles");

// In transition.S.
struct departure enter_guest(struct cpu *cpu);
void library_entry(void);

int32_t arch_thread_block_offset(void) {
    return 0; // the guest reaches it through a register
}

// Only features whose every instruction the verifier accepts. BTI would promise PROT_BTI as well.
// HWCAP_CPUID says that code can read the ID registers, which the rewriter emulates, as Linux does.
uint64_t arch_hardware_capabilities(unsigned long entry) {
    if (entry == AT_LFI_FEATURES)
        return 0;
    if (entry == AT_HWCAP2)
        return getauxval(AT_HWCAP2) & (HWCAP2_FLAGM2 | HWCAP2_FRINT | HWCAP2_I8MM | HWCAP2_BF16 |
                                       HWCAP2_AFP | HWCAP2_RPRES | HWCAP2_EBF16);
    const uint64_t accepted =
        HWCAP_FP | HWCAP_ASIMD | HWCAP_EVTSTRM | HWCAP_AES | HWCAP_PMULL | HWCAP_SHA1 | HWCAP_SHA2 |
        HWCAP_CRC32 | HWCAP_ATOMICS | HWCAP_FPHP | HWCAP_ASIMDHP | HWCAP_ASIMDRDM | HWCAP_JSCVT |
        HWCAP_FCMA | HWCAP_LRCPC | HWCAP_SHA3 | HWCAP_SM3 | HWCAP_SM4 | HWCAP_ASIMDDP |
        HWCAP_SHA512 | HWCAP_ASIMDFHM | HWCAP_USCAT | HWCAP_ILRCPC | HWCAP_FLAGM | HWCAP_SB;
    return (getauxval(AT_HWCAP) & accepted) | HWCAP_CPUID;
}

void arch_init(struct cpu *cpu, const struct address_space *memory) {
    cpu->state = memory->module->touched_state;
    cpu->base = (uintptr_t)memory->base;
    cpu->call_stub = cpu->base + memory->module->library.call_stub;
    cpu->block.entry = call_entry;
    if (is_library(memory->module)) {
        cpu->block.entry = library_entry;
        // Even one that never names them has them passed on, as floating-point arguments.
        cpu->state |= 1 << STATE_VECTOR_BIT;
    }
}

// A runtime call saves the vectors before it loads them.
void arch_clear(struct cpu *cpu, uint64_t thread_pointer) {
    cpu->block = (struct thread_block){cpu->block.entry, thread_pointer, {0}};
    memset(cpu->registers, 0, sizeof cpu->registers);
    cpu->pc = cpu->flags = 0;
}

lfi_outcome lfi_sandbox_call_short(lfi_value a, lfi_value b, lfi_value c, lfi_value d,
                                   lfi_sandbox *sandbox, lfi_ptr function) {
    return call_short_in_general(a, b, c, d, sandbox, function);
}

uint64_t arch_save_thread(void) {
    return 0;
}

void arch_restore_thread(uint64_t saved) {
    (void)saved;
}

void arch_suspend(struct cpu *cpu, struct suspended_cpu *saved) {
    *saved = (struct suspended_cpu){cpu->block, cpu->registers[SP], cpu->pc, cpu->host_stack};
}

void arch_resume(struct cpu *cpu, const struct suspended_cpu *saved) {
    cpu->block = saved->block;
    cpu->registers[SP] = saved->stack_pointer;
    cpu->pc = saved->pc;
    cpu->host_stack = saved->host_stack;
}

void arch_reselect(const struct cpu *cpu) {
    (void)cpu;
}

void confine_registers(struct cpu *cpu, uint32_t spared) {
    static const uint8_t in_slot[] = {ADDRESS_REGISTERS, LR, SP};
    for (size_t i = 0; i < sizeof in_slot; i++)
        if (!(spared >> in_slot[i] & 1))
            cpu->registers[in_slot[i]] = cpu->base + (uint32_t)cpu->registers[in_slot[i]];
    cpu->pc = cpu->base + (uint32_t)cpu->pc;
    cpu->registers[BASE] = cpu->base;
    cpu->registers[BASE8] = cpu->base + 8;
    cpu->registers[THREAD] = (uintptr_t)cpu;
}

// It resumes as a Linux call does, so at x30.
void arch_start(struct cpu *cpu, uint32_t entry, uint32_t stack_pointer) {
    arch_clear(cpu, 0);
    memset(cpu->vectors, 0, sizeof cpu->vectors);
    cpu->fpcr = cpu->fpsr = 0;
    cpu->resumes_fully = false;
    cpu->pc = cpu->registers[LR] = entry;
    cpu->registers[SP] = stack_pointer;
    confine_registers(cpu, 0);
}

void arch_clone(struct cpu *child, const struct cpu *parent) {
    uint64_t base = child->base;
    *child = *parent;
    child->base = base;
    child->call_stub = base + (uint32_t)parent->call_stub;
    confine_registers(child, 0);
}

void arch_set_thread_pointer(struct cpu *cpu, uint64_t value) {
    cpu->block.thread_pointer = value;
}

void arch_set_modes_aside(struct float_state *saved) {
    *saved = (struct float_state){__builtin_arm_rsr64("fpcr"), __builtin_arm_rsr64("fpsr")};
    arch_take_modes_back(&(struct float_state){0});
}

void arch_take_modes_back(const struct float_state *saved) {
    __builtin_arm_wsr64("fpcr", saved->fpcr);
    __builtin_arm_wsr64("fpsr", saved->fpsr);
}

// The host's FPCR, while enter_guest has put the default in its place.
static THREAD_LOCAL const volatile uint64_t *volatile displaced_modes;

struct departure arch_run(struct cpu *cpu) {
    const volatile uint64_t modes = __builtin_arm_rsr64("fpcr"), *outer = displaced_modes;
    displaced_modes = &modes;
    struct departure departure = enter_guest(cpu);
    displaced_modes = outer;
    return departure;
}

void arch_signal_use_host_modes(void) {
    const struct task *task = running;
    if (task || displaced_modes)
        __builtin_arm_wsr64("fpsr", 0);
    if (displaced_modes)
        __builtin_arm_wsr64("fpcr", *displaced_modes);
    else if (task && !working_for && (task->cpu.state >> STATE_MODES_BIT & 1))
        __builtin_arm_wsr64("fpcr", task->cpu.host_modes);
}
