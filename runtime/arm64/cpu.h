// A guest's registers while the host runs, and the thread block. transition.S shares the offsets.
#ifndef LFI_ARM64_CPU_H
#define LFI_ARM64_CPU_H

// The roles that docs/abi.md gives to registers. transition.S needs them to be among x9-x18.
#define THREAD 14
#define BASE 15
#define BASE8 12
#define ADDRESS_REGISTERS 13, 18
#define CALL_NUMBER 8
#define LR 30
#define SP 31

#define CPU_REGISTERS 144
#define CPU_PC 400
#define CPU_FLAGS 408
#define CPU_HOST_STACK 416
#define CPU_STATE 424
#define CPU_BASE 432
#define CPU_CALL_STUB 440
#define CPU_FLOAT_RESULT 448
#define CPU_MODES 456
#define CPU_RESUMES_FULLY 472
#define CPU_VECTORS 512
#define CPU_SIZE 1024

#define KERNEL_FRAME_SIZE 8192 // room for a struct frame

// The bits of the verifier's state classes.
#define STATE_VECTOR_BIT 0
#define STATE_MODES_BIT 1

#ifndef __ASSEMBLER__

#include <elf.h>
#include <stdalign.h>
#include <stdbool.h>
#include <stdint.h>

#define ARCH_NAME "aarch64"
#define ARCH_DEADLINE_SIGNAL (SIGRTMAX - 8) // QEMU cannot deliver the last few
#define ARCH_HANDLERS_INHERIT_MODES 1
enum { ARCH_ELF_MACHINE = EM_AARCH64, ARCH_REGISTER_COUNT = 32, ARCH_STACK_POINTER = SP };

enum { ARCH_INTEGER_ARGUMENTS = 8, ARCH_RETURN_ADDRESS_SIZE = 0, ARCH_RED_ZONE_SIZE = 0 };

enum { ARCH_CLONE_THREAD_POINTER = 3, ARCH_CLONE_CHILD_ID = 4 }; // arguments

enum { SPILL_COUNT = 16 };
#define CONDITION_FLAGS UINT64_C(0xf0000000)

struct thread_block {
    void (*entry)(void);
    uint64_t thread_pointer;
    uint64_t spill[SPILL_COUNT];
};

struct float_state {
    uint64_t fpcr, fpsr;
};

// THREAD points here. No accepted instruction can name what follows the thread block.
struct cpu {
    struct thread_block block;
    uint64_t registers[ARCH_REGISTER_COUNT]; // by DWARF number
    uint64_t pc;
    uint64_t flags;
    uint64_t host_stack;
    uint64_t state; // what the module can touch
    uint64_t base;
    uint64_t call_stub;
    uint64_t float_result;
    uint64_t fpcr, fpsr;
    bool resumes_fully;           // at `pc` and not x30, for it is not returning from a call
    volatile uint64_t host_modes; // its FPCR, if a library can change that
    alignas(64) uint8_t vectors[32][16];
};

struct thread;
static inline void arch_select(struct cpu *cpu, const struct thread *thread) {
    (void)thread;
    if (cpu->state >> STATE_MODES_BIT & 1)
        cpu->host_modes = __builtin_arm_rsr64("fpcr");
}

static inline void arch_forget_selection(void) {
}

static inline void arch_deselect(const struct cpu *cpu) {
    (void)cpu;
}

static inline uint64_t arch_thread_pointer(const struct cpu *cpu) {
    return cpu->block.thread_pointer;
}

// A call leaves nothing of the guest's in the processor.
static inline void arch_park(const struct cpu *cpu) {
    (void)cpu;
}

static inline void arch_unpark(const struct cpu *cpu) {
    (void)cpu;
}

static inline void arch_pause(void) {
    __builtin_arm_isb(15); // `yield` takes no time
}

static inline uint64_t arch_call_number(const struct cpu *cpu) {
    return cpu->registers[CALL_NUMBER];
}

static inline uint64_t arch_call_argument(const struct cpu *cpu, int index) {
    return cpu->registers[index];
}

static inline void arch_set_result(struct cpu *cpu, uint64_t value) {
    cpu->registers[0] = value;
}

// Puts the reserved registers, the stack pointer and the pc right, whatever they held. The address
// registers in the set `spared` stay as they are.
void confine_registers(struct cpu *cpu, uint32_t spared);

#endif
#endif
