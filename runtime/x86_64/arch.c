// x86-64. While a guest runs, %gs holds its slot's base, and %fs stays the host's.
#include "arch.h"

#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <cpuid.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "calls/calls.h"
#include "random.h"
#include "sandbox.h"

static_assert(offsetof(lfi_sandbox, cpu) == 0, "serve_call is given the cpu");
static_assert(offsetof(struct cpu, registers) == 0, "offset");
static_assert(offsetof(struct cpu, pc) == CPU_PC, "offset");
static_assert(offsetof(struct cpu, host_stack) == CPU_HOST_STACK, "offset");
static_assert(offsetof(struct cpu, state) == CPU_STATE, "offset");
static_assert(offsetof(struct cpu, mxcsr) == CPU_MXCSR, "offset");
static_assert(offsetof(struct cpu, host_state) == CPU_HOST_STATE, "offset");
static_assert(offsetof(struct cpu, uppers_in_use) == CPU_UPPERS_IN_USE, "offset");
static_assert(offsetof(struct cpu, base) == CPU_BASE, "offset");
static_assert(offsetof(struct cpu, call_stub) == CPU_CALL_STUB, "offset");
static_assert(offsetof(struct cpu, text_address) == CPU_TEXT_ADDRESS, "offset");
static_assert(offsetof(struct cpu, text_size) == CPU_TEXT_SIZE, "offset");
static_assert(offsetof(struct cpu, map) == CPU_MAP, "offset");
static_assert(offsetof(struct cpu, float_result) == CPU_FLOAT_RESULT, "offset");
static_assert(offsetof(struct cpu, thread_pointer) == CPU_THREAD_POINTER, "offset");
static_assert(offsetof(struct cpu, selected_on) == CPU_SELECTED_ON, "offset");
static_assert(offsetof(struct thread_block, thread_pointer) == THREAD_BLOCK_THREAD_POINTER,
              "offset");
static_assert(offsetof(struct thread_block, cpu) == THREAD_BLOCK_CPU, "offset");
static_assert(sizeof(struct thread_block) == THREAD_BLOCK_SIZE, "size");
static_assert(offsetof(struct cpu, gs_secret_distance) == CPU_GS_SECRET_DISTANCE, "offset");
static_assert(offsetof(struct cpu, masks) == CPU_MASKS, "offset");
static_assert(offsetof(struct cpu, vectors) == CPU_VECTORS, "offset");
static_assert(sizeof(struct cpu) == CPU_SIZE, "size");
static_assert(STATE_MXCSR == LFI_X86_64_STATE_MXCSR && STATE_AVX == LFI_X86_64_STATE_AVX &&
                  STATE_AVX512 == LFI_X86_64_STATE_AVX512 &&
                  STATE_X87_CONTROL == LFI_X86_64_STATE_X87_CONTROL &&
                  STATE_X87_RAW == LFI_X86_64_STATE_X87_RAW &&
                  STATE_DIRECTION == LFI_X86_64_STATE_DIRECTION,
              "state classes");

// In transition.S.
struct departure enter_guest(struct cpu *cpu);
void library_entry(void);
uint32_t guard_target(const struct cpu *cpu, uint32_t target);
void call_entry(void);
void leave_guest(void);
extern const char copy_may_fault[], copy_failed[], transitions_start[], transitions_end[],
    call_checks_gs[], return_checks_gs[];

// No guest can know it. It is odd, and a distance to it is even.
__attribute__((visibility("hidden"))) _Atomic uint64_t gs_secret;

lfi_error *arch_set_up(void) {
    uint64_t secret, unset = 0;
    lfi_error *error = random_fill(&secret, sizeof secret);
    if (!error)
        atomic_compare_exchange_strong(&gs_secret, &unset, secret | 1);
    return error;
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
        state = KNOWN | STATE_X87_CONTROL | STATE_X87_RAW | STATE_MXCSR | STATE_DIRECTION |
                (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE ? 0 : STATE_NO_FSGSBASE) |
                ((enabled & XSAVE_AVX) == XSAVE_AVX ? STATE_AVX : 0) |
                ((enabled & XSAVE_AVX512) == XSAVE_AVX512 ? STATE_AVX512 : 0);
        if (state & STATE_AVX512) {
            __cpuid_count(7, 0, eax, ebx, ecx, edx);
            state |= ebx & bit_AVX512BW ? STATE_WIDE_MASKS : 0;
        }
        if ((state & STATE_NO_FSGSBASE) || !(state & STATE_AVX))
            state |= STATE_OLD_PROCESSOR;
        cached = state;
    }
    return state & ~KNOWN;
}

void arch_init(lfi_sandbox *sandbox) {
    const lfi_module *module = sandbox->module;
    struct cpu *cpu = &sandbox->cpu;
    cpu->host_state = processor_state();
    cpu->state = (module->touched_state | STATE_OLD_PROCESSOR) & cpu->host_state;
    cpu->base = (uintptr_t)sandbox->base;
    cpu->gs_secret_distance = (uintptr_t)&gs_secret - cpu->base;
    cpu->text_address = module->layout.text_address;
    cpu->text_size = module->layout.text_size;
    cpu->map = sandbox->base + module->layout.map_distance;
    cpu->entry = is_library(module) ? library_entry : call_entry;
    cpu->call_stub = cpu->base + guard_target(cpu, module->library.call_stub);
}

// A runtime call saves the vectors and masks before it loads them.
void arch_clear(struct cpu *cpu, uint64_t thread_pointer) {
    memset(cpu->registers, 0, sizeof cpu->registers);
    cpu->pc = 0;
    cpu->selected_on = NULL;
    cpu->thread_pointer = thread_pointer;
}

// With another base the guest would reach the host's memory.
void set_gs_base_by_kernel(uint64_t base) {
    if (syscall(SYS_arch_prctl, ARCH_SET_GS, base) != 0)
        abort();
}

uint64_t arch_save_thread(void) {
    uint64_t base = 0;
    syscall(SYS_arch_prctl, ARCH_GET_GS, &base);
    return base;
}

void arch_restore_thread(uint64_t saved) {
    syscall(SYS_arch_prctl, ARCH_SET_GS, saved);
}

void arch_suspend(struct cpu *cpu, struct suspended_cpu *saved) {
    *saved = (struct suspended_cpu){thread_block, cpu->registers[RSP], cpu->pc, cpu->host_stack};
    arch_deselect(cpu);
}

void arch_resume(struct cpu *cpu, const struct suspended_cpu *saved) {
    thread_block = saved->block;
    cpu->registers[RSP] = saved->stack_pointer;
    cpu->pc = saved->pc;
    cpu->host_stack = saved->host_stack;
}

void arch_reselect(const struct cpu *cpu) {
    select_gs_base(cpu);
}

struct departure arch_run(struct cpu *cpu, uint32_t entry, uint32_t stack_pointer) {
    cpu->pc = cpu->base + entry;
    cpu->registers[RSP] = cpu->base + stack_pointer;
    return enter_guest(cpu);
}

void arch_prepare_backtrace(lfi_sandbox *sandbox) {
    (void)sandbox; // no register ever holds a host address
}

// Called by call_entry. Returns whether to resume the guest.
bool serve_call(lfi_sandbox *sandbox) {
    uint64_t *registers = sandbox->cpu.registers;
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

bool arch_signal_recover(ucontext_t *context) {
    enum { CHECK_SIZE = 4, X87_FAULT = 16, X87_EXCEPTION_BITS = 0x80ff };
    uintptr_t pc = arch_signal_pc(context);
    if (pc == (uintptr_t)call_checks_gs || pc == (uintptr_t)return_checks_gs) {
        context->uc_mcontext.gregs[REG_RIP] += CHECK_SIZE;
        return true;
    }
    // The guest left pending an exception that the host had unmasked, and emms delivered it.
    if (context->uc_mcontext.gregs[REG_TRAPNO] != X87_FAULT || pc < (uintptr_t)transitions_start ||
        pc >= (uintptr_t)transitions_end)
        return false;
    context->uc_mcontext.fpregs->swd &= ~X87_EXCEPTION_BITS;
    return true;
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
    if (guest_read(sandbox, code, (lfi_ptr){(uint32_t)sandbox->cpu.pc}, sizeof code) != 0)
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
