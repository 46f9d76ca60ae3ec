// The registers, as machine.S and a signal's context lay them out.
#ifndef MACHINE_H
#define MACHINE_H

typedef struct {
    uint64_t general[31]; // with the flags in place of x30
    uint32_t status, control;
    uint8_t vectors[32][16];
} Registers;

enum { CALL_NUMBER = 8, CALL_RESULT = 0, FLAGS = 30, GENERAL_REGISTERS = 31 };
static const int call_arguments[] = {0, 1, 2, 3, 4, 5}, call_clobbers[] = {CALL_RESULT};

// Clears what machine.S cannot load.
static inline void make_loadable(Registers *registers) {
    registers->general[FLAGS] &= 0xf0000000;
    registers->status &= 0x1f;
    registers->control &= 0x3c00000;
}

// The first GENERAL_REGISTERS words, which do not include the stack pointer.
#define GENERAL_IN(context) ((uint64_t *)(context)->uc_mcontext.regs)
#define SP_IN(context) (context)->uc_mcontext.sp
#define PC_IN(context) (context)->uc_mcontext.pc
#define FLAGS_IN(context) (context)->uc_mcontext.pstate
#define SIMD_IN(context) ((struct fpsimd_context *)(context)->uc_mcontext.__reserved)
#define VECTORS_IN(context) ((uint8_t(*)[16])SIMD_IN(context)->vregs)

enum { VECTOR_COUNT = 32, ROUND_TO_ZERO = 0xc00000, INSTRUCTION_ALIGNMENT = 4 };

// Flips the carry in a context, and in what is to be stored after it.
static inline void flip_carry(ucontext_t *context, Registers *registers) {
    FLAGS_IN(context) ^= 1 << 29;
    registers->general[FLAGS] ^= 1 << 29;
}

static inline void set_rounding_to_zero(ucontext_t *context, Registers *registers) {
    SIMD_IN(context)->fpcr |= ROUND_TO_ZERO;
    registers->control |= ROUND_TO_ZERO;
}

// A context does not show the program's values of the reserved registers.
static inline uint64_t *general_in(ucontext_t *context, int index) {
    bool is_reserved = (index >= 12 && index <= 15) || index == 18;
    return index == FLAGS || is_reserved ? NULL : GENERAL_IN(context) + index;
}

// A guest can read none but the condition flags.
static inline bool has_forbidden_flags(void) {
    return false;
}

#endif
