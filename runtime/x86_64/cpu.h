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
#define CPU_FLAGS 296
#define CPU_DIRECTION 298
#define CPU_RESUMES_FULLY 300
#define CPU_HAS_X87 301
#define CPU_X87 344
#define CPU_VECTORS 512
#define CPU_SIZE 2560

#define DIRECTION_BIT 10 // of the flags

#define THREAD_BLOCK_THREAD_POINTER 8
#define THREAD_BLOCK_CPU 64
#define THREAD_BLOCK_SIZE 72

// The verifier's state classes.
#define STATE_X87 1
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
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/ucontext.h>

#define ARCH_NAME "x86_64"
#define ARCH_DEADLINE_SIGNAL (SIGRTMAX - 3)
#define ARCH_HANDLERS_INHERIT_MODES 0 // Linux resets them
enum { ARCH_ELF_MACHINE = EM_X86_64, ARCH_REGISTER_COUNT = 16, ARCH_STACK_POINTER = RSP };
enum { ARCH_INTEGER_ARGUMENTS = 6, ARCH_RETURN_ADDRESS_SIZE = 8, ARCH_RED_ZONE_SIZE = 128 };

enum { ARCH_CLONE_CHILD_ID = 3, ARCH_CLONE_THREAD_POINTER = 4 }; // arguments

enum { DEFAULT_MXCSR = 0x1f80, DEFAULT_X87_CONTROL = 0x37f, SPILL_COUNT = 4 };

// As fnsave stores it.
struct x87_state {
    uint32_t control, status, tags;
    uint32_t last_instruction_and_operand[4];
    uint8_t stack[8][10];
};

struct float_state {
    struct x87_state x87;
    uint32_t mxcsr;
};

// What a guest can put in the thread block, besides its thread pointer.
struct guest_words {
    uint64_t spill[SPILL_COUNT];
    uint32_t address, target; // their low halves
};

struct cpu { // NOLINT(clang-analyzer-optin.performance.Padding): what a call uses comes first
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
    uint8_t overflow_flag;
    uint8_t low_flags; // as lahf gives them
    bool direction_flag;
    bool is_parked;
    bool resumes_fully;       // with %rcx and %r11 too, for it is not returning from a call
    bool has_x87;             // in `x87`. Otherwise it is in the processor, or if parked is empty.
    struct guest_words words; // if parked
    struct x87_state x87;
    alignas(64) uint8_t vectors[32][64];
};

// docs/abi.md fixes all but the last word, which no accepted instruction can name.
struct thread_block {
    void (*entry)(void);
    uint64_t thread_pointer;
    uint64_t address;
    uint64_t target;
    uint64_t spill[SPILL_COUNT];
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

// Between tasks the x87 stack is empty, with default modes and no exception flag. Nearly every
// guest has x87 code, but seldom anything in the registers, and saving them takes 45 ns.
void save_x87(struct cpu *cpu);
static inline void park_x87(struct cpu *cpu) {
    enum { TOP_AND_FLAGS = 0xb8ff, CLASS = 0x4500, EMPTY = 0x4100 };
    uint16_t control = DEFAULT_X87_CONTROL, status = 0;
    if (cpu->state & STATE_X87_CONTROL) // then an exception may be pending, which fxam would raise
        __asm__ volatile("fnstcw %0; fnstsw %1" : "=m"(control), "=a"(status));
    if (!(cpu->state & STATE_X87_RAW) && control == DEFAULT_X87_CONTROL &&
        !(status & TOP_AND_FLAGS)) {
        __asm__ volatile("fxam; fnstsw %0" : "=a"(status));
        if ((status & (TOP_AND_FLAGS | CLASS)) == EMPTY) {
            __asm__ volatile("emms"); // ffree can leave a value under an empty top
            return;
        }
    }
    save_x87(cpu);
}

static inline void arch_park(struct cpu *cpu) {
    if (cpu->is_parked)
        return;
    cpu->is_parked = true;
    if ((cpu->state & (STATE_X87 | STATE_X87_CONTROL | STATE_X87_RAW)) && !cpu->has_x87)
        park_x87(cpu);
    cpu->thread_pointer = thread_block.thread_pointer;
    cpu->words.address = (uint32_t)thread_block.address;
    cpu->words.target = (uint32_t)thread_block.target;
    for (int i = 0; i < SPILL_COUNT; i++) // one by one, as the guest stored them
        cpu->words.spill[i] = *(const volatile uint64_t *)&thread_block.spill[i];
}

static inline void arch_unpark(struct cpu *cpu) {
    if (!cpu->is_parked)
        return;
    cpu->is_parked = false;
    const struct guest_words *words = &cpu->words;
    thread_block =
        (struct thread_block){cpu->entry,
                              cpu->thread_pointer,
                              cpu->base + words->address,
                              cpu->base + words->target,
                              {words->spill[0], words->spill[1], words->spill[2], words->spill[3]},
                              cpu};
    select_gs_base(cpu);
}

static inline void arch_pause(void) {
    __builtin_ia32_pause();
}

static inline uint64_t arch_call_number(const struct cpu *cpu) {
    return cpu->registers[RAX];
}

// Read alone: a wider load would wait for call_entry's stores.
static inline uint64_t arch_call_argument(const struct cpu *cpu, int index) {
    const uint8_t order[] = {RDI, RSI, RDX, R10, R8, R9};
    return *(const volatile uint64_t *)&cpu->registers[order[index]];
}

static inline void arch_set_result(struct cpu *cpu, uint64_t value) {
    cpu->registers[RAX] = value;
}

// Where a signal's context has a general register.
static inline int place_in_context(int number) {
    const uint8_t first_eight[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX,
                                   REG_RSI, REG_RDI, REG_RBP, REG_RSP};
    return number < R8 ? first_eight[number] : REG_R8 + number - R8;
}

// The valid target that a guarded jump to `target` would reach.
uint32_t guard_target(const struct cpu *cpu, uint32_t target);
uint64_t flags_of(const struct cpu *cpu);
// Keeps only those that the guest's own code could have set.
void set_flags(struct cpu *cpu, uint64_t flags);
// Gives a parked guest the floating-point state that a program starts with.
void reset_floating_point(struct cpu *cpu);

#endif
#endif
