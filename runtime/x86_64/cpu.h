// A guest's registers while the host runs, and the thread block. transition.S shares the offsets.
#ifndef LFI_X86_64_CPU_H
#define LFI_X86_64_CPU_H

// General registers, by DWARF number.
#define RAX 0
#define RDX 1
#define RCX 2
#define RBX 3
#define RSI 4
#define RDI 5
#define RBP 6
#define RSP 7
#define R8 8
#define R9 9
#define R10 10
#define R11 11
#define R12 12
#define R13 13
#define R14 14
#define R15 15

#define CPU_PC 128
#define CPU_HOST_STACK 136
#define CPU_STATE 144
#define CPU_MXCSR 148
#define CPU_HOST_STATE 152
#define CPU_UPPERS_IN_USE 156
#define CPU_BASE 160
#define CPU_CALL_STUB 168
#define CPU_TEXT_ADDRESS 176
#define CPU_TEXT_SIZE 180
#define CPU_MAP 184
#define CPU_FLOAT_RESULT 192
#define CPU_THREAD_POINTER 208
#define CPU_SELECTED_ON 216
#define CPU_GS_SECRET_DISTANCE 224
#define CPU_MASKS 232
#define CPU_VECTORS 320
#define CPU_SIZE 2368

#define THREAD_BLOCK_THREAD_POINTER 8
#define THREAD_BLOCK_CPU 64
#define THREAD_BLOCK_SIZE 72

// The verifier's state classes.
#define STATE_MXCSR 2
#define STATE_AVX 4
#define STATE_AVX512 8
#define STATE_DIRECTION 16
#define STATE_X87_RAW 32
#define STATE_X87_CONTROL 64
// Of a processor only.
#define STATE_WIDE_MASKS 0x100  // its mask registers have 64 bits, not 16
#define STATE_OLD_PROCESSOR 128 // it lacks AVX, or only the kernel can reach the base of %gs
#define STATE_NO_FSGSBASE 0x200

// Classes that few modules touch, and that are switched out of line.
#define STATE_RARE                                                                                 \
    (STATE_MXCSR | STATE_X87_CONTROL | STATE_X87_RAW | STATE_AVX512 | STATE_DIRECTION |            \
     STATE_OLD_PROCESSOR)

// XSAVE components: SSE, AVX, the mask registers, and the two parts that AVX-512 adds to vectors.
#define XSAVE_AVX 0x06
#define XSAVE_AVX512 0xe6
#define XSAVE_AREA_SIZE 2688

#ifndef __ASSEMBLER__

#include <elf.h>
#include <stdalign.h>
#include <stddef.h>
#include <stdint.h>

#define ARCH_NAME "x86_64"
#define ARCH_DEADLINE_SIGNAL (SIGRTMAX - 3)
#define ARCH_HANDLERS_INHERIT_MODES 0 // Linux resets them
enum { ARCH_ELF_MACHINE = EM_X86_64, ARCH_REGISTER_COUNT = 16, ARCH_STACK_POINTER = RSP };
enum { ARCH_INTEGER_ARGUMENTS = 6, ARCH_RETURN_ADDRESS_SIZE = 8 };

struct cpu {
    uint64_t registers[ARCH_REGISTER_COUNT];
    uint64_t pc;
    uint64_t host_stack;
    uint32_t state; // what the module can touch, of what this processor has
    uint32_t mxcsr;
    uint32_t host_state; // what this processor has
    uint8_t uppers_in_use;
    uint64_t base;
    uint64_t call_stub;
    uint32_t text_address;
    uint32_t text_size;
    const uint8_t *map; // indexed by guest address
    uint64_t float_result;
    void (*entry)(void);
    uint64_t thread_pointer;
    // A thread's block is still right for this guest if the block names it, and it names the
    // thread. Only lfi_sandbox_call_short asks, so this is NULL for a guest that it cannot serve.
    const struct thread *selected_on;
    uint64_t gs_secret_distance; // from the base
    uint64_t masks[8];
    alignas(64) uint8_t vectors[32][64];
};

// docs/abi.md fixes all but the last word, which no accepted instruction can name.
struct thread_block {
    void (*entry)(void);
    uint64_t thread_pointer;
    uint64_t address;
    uint64_t target;
    uint64_t spill[4];
    const struct cpu *cpu;
};

extern __thread struct thread_block thread_block __attribute__((tls_model("initial-exec")));

void set_gs_base_by_kernel(uint64_t base);

// Writing the base takes longer than a whole call, so it stays when the guest leaves. It is read
// back, and not remembered, in case the host has a use for it too.
static inline void select_gs_base(const struct cpu *cpu) {
    uint64_t current, base = cpu->base;
    if (__builtin_expect(cpu->host_state & STATE_NO_FSGSBASE, 0)) {
        set_gs_base_by_kernel(base);
        return;
    }
    __asm__ volatile("rdgsbase %0" : "=r"(current));
    if (__builtin_expect(current != base, 0))
        __asm__ volatile("wrgsbase %0" : : "r"(base) : "memory");
}

static inline void arch_select(struct cpu *cpu, const struct thread *thread) {
    // Read alone: a wider load would wait for the last call's store.
    uint64_t thread_pointer = *(const volatile uint64_t *)&cpu->thread_pointer;
    thread_block =
        (struct thread_block){cpu->entry, thread_pointer, cpu->base, cpu->base, {0}, cpu};
    cpu->selected_on = cpu->state & STATE_RARE ? NULL : thread;
    select_gs_base(cpu);
}

static inline void arch_forget_selection(void) {
    thread_block.cpu = NULL;
}

static inline void arch_deselect(struct cpu *cpu) {
    cpu->thread_pointer = thread_block.thread_pointer;
}

static inline uint64_t arch_thread_pointer(const struct cpu *cpu) {
    return cpu->thread_pointer;
}

#endif
#endif
