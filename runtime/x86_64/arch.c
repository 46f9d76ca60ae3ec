// x86-64. While a guest runs, %gs holds its slot's base, and %fs stays the host's.
#include "arch.h"

#include <asm/prctl.h>
#include <cpuid.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "calls/calls.h"
#include "error.h"
#include "sandbox.h"

static_assert(offsetof(lfi_sandbox, cpu) == 0, "serve_call is given the cpu");
static_assert(offsetof(struct cpu, registers) == 0, "offset");
static_assert(offsetof(struct cpu, pc) == CPU_PC, "offset");
static_assert(offsetof(struct cpu, host_stack) == CPU_HOST_STACK, "offset");
static_assert(offsetof(struct cpu, state) == CPU_STATE, "offset");
static_assert(offsetof(struct cpu, mxcsr) == CPU_MXCSR, "offset");
static_assert(offsetof(struct cpu, host_state) == CPU_HOST_STATE, "offset");
static_assert(offsetof(struct cpu, uppers_in_use) == CPU_UPPERS_IN_USE, "offset");
static_assert(offsetof(struct cpu, masks) == CPU_MASKS, "offset");
static_assert(offsetof(struct cpu, vectors) == CPU_VECTORS, "offset");
static_assert(offsetof(struct thread_block, cpu) == THREAD_BLOCK_CPU, "offset");
static_assert(STATE_MXCSR == LFI_X86_64_STATE_MXCSR && STATE_AVX == LFI_X86_64_STATE_AVX &&
                  STATE_AVX512 == LFI_X86_64_STATE_AVX512,
              "state classes");

__thread struct thread_block thread_block;

// In transition.S.
void enter_guest(struct cpu *cpu);
void call_entry(void);
void leave_guest(void);
extern const char copy_may_fault[], copy_failed[];

lfi_error *arch_check_machine(void) {
    return NULL;
}

int32_t arch_thread_block_offset(void) {
    return (int32_t)((intptr_t)&thread_block - (intptr_t)__builtin_thread_pointer());
}

// AT_HWCAP has the bits of cpuid's leaf 1, and every x86-64 processor has these. The rest are the
// kernel's business, or refused like fxsave. So is FSGSBASE, in AT_HWCAP2.
uint64_t arch_hardware_capabilities(unsigned long entry) {
    const uint64_t accepted =
        bit_FPU | bit_TSC | bit_CMPXCHG8B | bit_CMOV | bit_CLFSH | bit_MMX | bit_SSE | bit_SSE2;
    return entry == AT_HWCAP ? accepted : 0;
}

// A guest can use whatever the kernel has enabled, so this asks XCR0 and not the C library, whose
// view a tunable can narrow. cpuid is slow in a virtual machine, so the answer is kept.
static uint32_t processor_state(void) {
    enum { KNOWN = 1 << 30 };
    static _Atomic uint32_t cached;
    uint32_t state = cached;
    if (!state) {
        unsigned eax, ebx, ecx, edx, enabled = 0;
        __cpuid(1, eax, ebx, ecx, edx);
        if (ecx & bit_OSXSAVE)
            __asm__("xgetbv" : "=a"(enabled), "=d"(edx) : "c"(0));
        state = KNOWN | STATE_MXCSR | ((enabled & XSAVE_AVX) == XSAVE_AVX ? STATE_AVX : 0) |
                ((enabled & XSAVE_AVX512) == XSAVE_AVX512 ? STATE_AVX512 : 0);
        if (state & STATE_AVX512) {
            __cpuid_count(7, 0, eax, ebx, ecx, edx);
            state |= ebx & bit_AVX512BW ? STATE_WIDE_MASKS : 0;
        }
        cached = state;
    }
    return state & ~KNOWN;
}

lfi_error *arch_run(lfi_sandbox *sandbox, uint32_t entry, uint32_t stack_pointer) {
    uint64_t base = (uintptr_t)sandbox->base, host_gs;
    struct cpu *cpu = &sandbox->cpu;
    cpu->pc = base + entry;
    cpu->registers[RSP] = base + stack_pointer;
    cpu->host_state = processor_state();
    cpu->state = sandbox->module->touched_state & cpu->host_state;
    if (sandbox->module->touched_state & STATE_AVX512)
        cpu->state |= cpu->host_state & STATE_AVX;

    // arch_prctl works with or without FSGSBASE, and a run needs it only at its ends.
    if (syscall(SYS_arch_prctl, ARCH_GET_GS, &host_gs) != 0 ||
        syscall(SYS_arch_prctl, ARCH_SET_GS, base) != 0)
        return error_from_errno(LFI_ERROR_HOST, "set the %gs base");
    thread_block =
        (struct thread_block){.entry = call_entry, .address = base, .target = base, .cpu = cpu};
    enter_guest(cpu);
    syscall(SYS_arch_prctl, ARCH_SET_GS, host_gs);
    return NULL;
}

// The guard of an indirect jump. Outside the text nothing is executable, so there the jump faults.
static uint32_t guard_target(const lfi_sandbox *sandbox, uint32_t target) {
    const struct slot_layout *layout = &sandbox->module->layout;
    if (!layout_is_text(layout, target))
        return target;
    return (target & ~0xffU) | sandbox->base[target + layout->map_distance];
}

// Called by call_entry. Returns whether to resume the guest.
bool serve_call(lfi_sandbox *sandbox) {
    uint64_t *registers = sandbox->cpu.registers;
    sandbox->cpu.pc = (uintptr_t)sandbox->base + guard_target(sandbox, (uint32_t)registers[RCX]);
    const call_argument arguments[] = {{registers[RDI]}, {registers[RSI]}, {registers[RDX]},
                                       {registers[R10]}, {registers[R8]},  {registers[R9]}};
    registers[RAX] = calls_serve(sandbox, registers[RAX], arguments);
    return !sandbox_is_ending(sandbox);
}

uintptr_t arch_signal_pc(const ucontext_t *context) {
    return context->uc_mcontext.gregs[REG_RIP];
}

void arch_signal_leave_guest(ucontext_t *context, struct cpu *cpu) {
    static const uint8_t saved_as[ARCH_REGISTER_COUNT] = {
        REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP,
        REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    greg_t *saved = context->uc_mcontext.gregs;
    for (int i = 0; i < ARCH_REGISTER_COUNT; i++)
        cpu->registers[i] = saved[saved_as[i]];
    cpu->pc = saved[REG_RIP];
    saved[REG_RIP] = (greg_t)leave_guest;
    saved[REG_RSP] = (greg_t)cpu->host_stack;
}

void arch_signal_use_host_modes(void) {
}

bool arch_signal_fail_copy(ucontext_t *context) {
    if (arch_signal_pc(context) != (uintptr_t)copy_may_fault)
        return false;
    context->uc_mcontext.gregs[REG_RIP] = (greg_t)copy_failed;
    return true;
}

// Looks for `movb %gs:MAP(%eR),%Rb` at the program counter.
bool arch_find_guarded_target(const lfi_sandbox *sandbox, uint32_t fault, uint32_t *target) {
    enum { GS = 0x65, ADDRESS_SIZE = 0x67, REX = 0x40, MOVB = 0x8a, MOD_DISP32 = 2, RM_SIB = 4 };
    uint8_t code[10]; // two prefixes, REX, opcode, ModRM, SIB, displacement
    if (guest_read(sandbox, code, (guest_ptr){(uint32_t)sandbox->cpu.pc}, sizeof code) != 0)
        return false;
    if (!memchr(code, GS, 2) || !memchr(code, ADDRESS_SIZE, 2))
        return false;
    const uint8_t *opcode = code + 2 + ((code[2] & 0xf0) == REX);
    uint32_t displacement;
    memcpy(&displacement, opcode + 2 + ((opcode[1] & 7) == RM_SIB), sizeof displacement);
    if (opcode[0] != MOVB || opcode[1] >> 6 != MOD_DISP32 ||
        displacement != sandbox->module->layout.map_distance)
        return false;
    *target = fault - displacement;
    return true;
}
