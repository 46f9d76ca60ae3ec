// ARM64. While a guest runs, BASE holds its slot's base, and THREAD points to its struct cpu.
#include "arch.h"

#include <asm/hwcap.h>
#include <string.h>
#include <sys/auxv.h>

#include "calls/calls.h"
#include "sandbox.h"
#include "thread.h"

static_assert(offsetof(lfi_sandbox, cpu) == 0, "serve_call is given the cpu");
static_assert(offsetof(struct cpu, block) == 0, "THREAD leads to both");
static_assert(offsetof(struct cpu, registers) == CPU_REGISTERS, "offset");
static_assert(offsetof(struct cpu, flags) == CPU_FLAGS, "offset");
static_assert(offsetof(struct cpu, host_stack) == CPU_HOST_STACK, "offset");
static_assert(offsetof(struct cpu, pc) == CPU_PC, "offset");
static_assert(offsetof(struct cpu, state) == CPU_STATE, "offset");
static_assert(offsetof(struct cpu, base) == CPU_BASE, "offset");
static_assert(offsetof(struct cpu, call_stub) == CPU_CALL_STUB, "offset");
static_assert(offsetof(struct cpu, float_result) == CPU_FLOAT_RESULT, "offset");
static_assert(sizeof(struct cpu) == CPU_SIZE, "size");
static_assert(offsetof(struct cpu, vectors) == CPU_VECTORS, "offset");
static_assert(1 << STATE_VECTOR_BIT == LFI_ARM64_STATE_VECTOR &&
                  1 << STATE_MODES_BIT == LFI_ARM64_STATE_FP_CONTROL,
              "state classes");
static_assert(THREAD > CALL_NUMBER && THREAD <= 18 && BASE > CALL_NUMBER && BASE <= 18, "roles");

// In transition.S.
struct departure enter_guest(struct cpu *cpu);
void library_entry(void);
void call_entry(void);
void leave_guest(void);
extern const char copy_failed[];

int32_t arch_thread_block_offset(void) {
    return 0; // the guest reaches it through a register
}

// Only features whose every instruction the verifier accepts. BTI would promise PROT_BTI as well.
// HWCAP_CPUID says that code can read the ID registers, which the rewriter emulates, as Linux does.
uint64_t arch_hardware_capabilities(unsigned long entry) {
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

// Whether the instruction at `address` is the `ldr x30` of the thread block's word at `offset`.
static bool loads_link_register(const lfi_sandbox *sandbox, uint32_t address, size_t offset) {
    const uint32_t load_x30 = 0xf9400000 | THREAD << 5 | LR, word_shift = 10;
    uint32_t instruction;
    return guest_read(sandbox, &instruction, (lfi_ptr){address}, sizeof instruction) == 0 &&
           instruction == (load_x30 | offset / sizeof(uint64_t) << word_shift);
}

// The guest can steer a backtrace by any register, so none may keep a host address. x30 holds one
// between the two instructions of a runtime call. Comparing x30 with it would confirm a guess.
void arch_prepare_backtrace(lfi_sandbox *sandbox) {
    struct cpu *cpu = &sandbox->cpu;
    uint32_t pc = cpu->pc;
    cpu->registers[THREAD] = 0;
    if (loads_link_register(sandbox, pc - sizeof(uint32_t), offsetof(struct thread_block, entry))) {
        cpu->registers[LR] = 0;
        pc += sizeof(uint32_t);
    }
    // Around a runtime call the program's own x30 waits in a SPILL word, which no unwind table can
    // say. The load after the call tells which.
    for (size_t i = 0; i < SPILL_COUNT; i++)
        if (loads_link_register(sandbox, pc, offsetof(struct thread_block, spill[i])))
            cpu->registers[LR] = cpu->block.spill[i];
}

void arch_init(lfi_sandbox *sandbox) {
    struct cpu *cpu = &sandbox->cpu;
    cpu->state = sandbox->module->touched_state;
    cpu->base = (uintptr_t)sandbox->base;
    cpu->call_stub = cpu->base + sandbox->module->library.call_stub;
    cpu->block.entry = cpu->base ? call_entry : debugged_call_entry;
    if (is_library(sandbox->module)) {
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

struct departure arch_run(struct cpu *cpu, uint32_t entry, uint32_t stack_pointer) {
    static const uint8_t start_at_base[] = {BASE, ADDRESS_REGISTERS};
    for (size_t i = 0; i < sizeof start_at_base; i++)
        cpu->registers[start_at_base[i]] = cpu->base;
    cpu->registers[BASE8] = cpu->base + 8;
    cpu->registers[THREAD] = (uintptr_t)cpu;
    cpu->registers[LR] = cpu->base + entry;
    cpu->registers[SP] = cpu->base + stack_pointer;
    memset(cpu->vectors, 0, sizeof cpu->vectors);
    cpu->host_modes = __builtin_arm_rsr64("fpcr");
    cpu->has_own_modes = true;
    struct departure departure = enter_guest(cpu);
    cpu->has_own_modes = false;
    return departure;
}

// Called by call_entry. Returns whether to resume the guest.
bool serve_call(lfi_sandbox *sandbox) {
    uint64_t *registers = sandbox->cpu.registers;
    sandbox->cpu.pc = registers[LR];
    registers[0] = calls_serve(sandbox, registers[CALL_NUMBER], (const call_argument *)registers);
    return !sandbox_is_ending(sandbox);
}

uintptr_t arch_signal_pc(const ucontext_t *context) {
    return context->uc_mcontext.pc;
}

void arch_signal_leave_guest(ucontext_t *context, struct cpu *cpu) {
    enum { PSTATE_BTYPE = 3 << 10 };
    mcontext_t *saved = &context->uc_mcontext;
    for (int i = 0; i < SP; i++)
        cpu->registers[i] = saved->regs[i];
    cpu->registers[SP] = saved->sp;
    cpu->pc = saved->pc;
    saved->pc = (uintptr_t)leave_guest;
    saved->sp = cpu->host_stack;
    // Straight after an indirect branch, a host with BTI would demand a landing pad.
    saved->pstate &= ~PSTATE_BTYPE;
}

void arch_signal_use_host_modes(void) {
    const lfi_sandbox *sandbox = running;
    if (sandbox && (sandbox->cpu.has_own_modes || sandbox->cpu.state >> STATE_MODES_BIT & 1))
        __builtin_arm_wsr64("fpcr", sandbox->cpu.host_modes);
}

bool arch_signal_recover(ucontext_t *context) {
    (void)context;
    return false;
}

bool arch_signal_fail_copy(ucontext_t *context) {
    uintptr_t pc = arch_signal_pc(context);
    if (pc < (uintptr_t)arch_copy || pc >= (uintptr_t)copy_failed)
        return false;
    context->uc_mcontext.pc = (uintptr_t)copy_failed;
    return true;
}

// A jump's guard reads no memory, so the fault comes at the target itself.
// NOLINTNEXTLINE(readability-non-const-parameter)
bool arch_find_guarded_target(const lfi_sandbox *sandbox, uint32_t fault, uint32_t *target) {
    (void)sandbox, (void)fault, (void)target;
    return false;
}
