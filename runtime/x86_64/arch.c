// x86-64. While a guest runs, %gs holds its slot's base, and %fs stays the host's.
#include "arch.h"

#include <asm/hwcap2.h>
#include <asm/prctl.h>
#include <cpuid.h>
#include <stdlib.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/platform/x86.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "calls/calls.h"
#include "random.h"
#include "sandbox.h"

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
static_assert(offsetof(struct cpu, overflow_flag) == CPU_FLAGS, "offset");
static_assert(offsetof(struct cpu, direction_flag) == CPU_DIRECTION, "offset");
static_assert(offsetof(struct cpu, resumes_fully) == CPU_RESUMES_FULLY, "offset");
static_assert(offsetof(struct cpu, has_x87) == CPU_HAS_X87, "offset");
static_assert(offsetof(struct cpu, x87) == CPU_X87, "offset");
static_assert(offsetof(struct cpu, vectors) == CPU_VECTORS, "offset");
static_assert(sizeof(struct cpu) == CPU_SIZE, "size");
static_assert(STATE_X87 == LFI_X86_64_STATE_X87 && STATE_MXCSR == LFI_X86_64_STATE_MXCSR &&
                  STATE_AVX == LFI_X86_64_STATE_AVX && STATE_AVX512 == LFI_X86_64_STATE_AVX512 &&
                  STATE_X87_CONTROL == LFI_X86_64_STATE_X87_CONTROL &&
                  STATE_X87_RAW == LFI_X86_64_STATE_X87_RAW &&
                  STATE_DIRECTION == LFI_X86_64_STATE_DIRECTION,
              "state classes");

void library_entry(void); // in transition.S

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
    if (entry == AT_LFI_FEATURES)
        return CPU_FEATURE_ACTIVE(AVX2) | CPU_FEATURE_ACTIVE(ERMS) << 1;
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
        state = KNOWN | STATE_X87 | STATE_X87_CONTROL | STATE_X87_RAW | STATE_MXCSR |
                STATE_DIRECTION | (getauxval(AT_HWCAP2) & HWCAP2_FSGSBASE ? 0 : STATE_NO_FSGSBASE) |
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

void arch_init(struct cpu *cpu, const struct address_space *memory) {
    const lfi_module *module = memory->module;
    cpu->host_state = processor_state();
    cpu->state = (module->touched_state | STATE_OLD_PROCESSOR) & cpu->host_state;
    cpu->base = (uintptr_t)memory->base;
    cpu->gs_secret_distance = (uintptr_t)&gs_secret - cpu->base;
    cpu->text_address = module->layout.text_address;
    cpu->text_size = module->layout.text_size;
    cpu->map = memory->base + module->layout.map_distance;
    cpu->entry = is_library(module) ? library_entry : call_entry;
    cpu->call_stub = cpu->base + guard_target(cpu, module->library.call_stub);
}

// A runtime call saves the vectors and masks before it loads them.
void arch_clear(struct cpu *cpu, uint64_t thread_pointer) {
    memset(cpu->registers, 0, sizeof cpu->registers);
    cpu->pc = 0;
    cpu->selected_on = NULL;
    cpu->thread_pointer = thread_pointer;
    cpu->direction_flag = cpu->is_parked = cpu->has_x87 = false;
}

enum { ALL_EMPTY = 0xffff };

// It clears the x87 state too. A guest that cannot read the rest of it need not get that back.
void save_x87(struct cpu *cpu) {
    __asm__ volatile("fnsave %0" : "=m"(cpu->x87));
    cpu->has_x87 = (cpu->state & STATE_X87_RAW) || (uint16_t)cpu->x87.tags != ALL_EMPTY ||
                   (uint16_t)cpu->x87.control != DEFAULT_X87_CONTROL;
}

void arch_set_modes_aside(struct float_state *saved) {
    __asm__ volatile("fnsave %0; stmxcsr %1; ldmxcsr %2"
                     : "=m"(saved->x87), "=m"(saved->mxcsr)
                     : "m"((const uint32_t){DEFAULT_MXCSR}));
}

void arch_take_modes_back(const struct float_state *saved) {
    __asm__ volatile("fninit; frstor %0; ldmxcsr %1" : : "m"(saved->x87), "m"(saved->mxcsr));
}

// One that can read empty registers must not find another task's values there.
void reset_floating_point(struct cpu *cpu) {
    cpu->mxcsr = DEFAULT_MXCSR;
    cpu->x87 = (struct x87_state){.control = DEFAULT_X87_CONTROL, .tags = ALL_EMPTY};
    cpu->has_x87 = cpu->state & STATE_X87_RAW;
}

enum { LAHF_FLAGS = 0xd5, FIXED_FLAGS = 0x202, OVERFLOW_BIT = 11 };

uint64_t flags_of(const struct cpu *cpu) {
    return FIXED_FLAGS | (cpu->low_flags & LAHF_FLAGS) | cpu->direction_flag << DIRECTION_BIT |
           cpu->overflow_flag << OVERFLOW_BIT;
}

void set_flags(struct cpu *cpu, uint64_t flags) {
    cpu->low_flags = flags & LAHF_FLAGS;
    cpu->overflow_flag = flags >> OVERFLOW_BIT & 1;
    cpu->direction_flag = (cpu->state & STATE_DIRECTION) && (flags >> DIRECTION_BIT & 1);
}

void arch_start(struct cpu *cpu, uint32_t entry, uint32_t stack_pointer) {
    arch_clear(cpu, 0);
    memset(cpu->masks, 0, sizeof cpu->masks);
    memset(cpu->vectors, 0, sizeof cpu->vectors);
    cpu->words = (struct guest_words){0};
    cpu->uppers_in_use = false;
    set_flags(cpu, 0);
    reset_floating_point(cpu);
    cpu->pc = cpu->base + entry;
    cpu->registers[RSP] = cpu->base + stack_pointer;
    cpu->is_parked = cpu->resumes_fully = true;
}

// Both have the same text, so the resume address and TARGET stay valid.
void arch_clone(struct cpu *child, const struct cpu *parent) {
    uint64_t base = child->base, gs_secret_distance = child->gs_secret_distance;
    const uint8_t *map = child->map;
    *child = *parent;
    child->base = base;
    child->map = map;
    child->gs_secret_distance = gs_secret_distance;
    child->call_stub = base + (uint32_t)parent->call_stub;
    child->pc = base + (uint32_t)parent->pc;
    child->registers[RSP] = base + (uint32_t)parent->registers[RSP];
}

void arch_set_thread_pointer(struct cpu *cpu, uint64_t value) {
    cpu->thread_pointer = value;
    if (!cpu->is_parked)
        thread_block.thread_pointer = value;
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

void arch_prepare_backtrace(struct task *task) {
    (void)task; // no register ever holds a host address
}
