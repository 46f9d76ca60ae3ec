// The registers, as machine.S and a signal's context lay them out.
#ifndef MACHINE_H
#define MACHINE_H

// How many bytes of each vector register the program touches: 16, 32 or 64.
#ifndef WIDTH
#define WIDTH 16
#endif

typedef struct {
    uint64_t general[16]; // in the order of their encodings, with the flags in place of %rsp
    uint64_t masks[8];
    uint32_t mxcsr, x87_control;
    uint64_t x87[7];
    uint8_t vectors[32][64];
} Registers;

enum { CALL_NUMBER = 0, CALL_RESULT = 0, FLAGS = 4, GENERAL_REGISTERS = 15 };
static const int call_arguments[] = {7, 6, 2, 10, 8, 9}, call_clobbers[] = {1, 11};

// Clears what machine.S does not load, and what it cannot load without a fault.
static inline void make_loadable(Registers *registers) {
    registers->general[FLAGS] = (registers->general[FLAGS] & 0xd501) | 0x200;
    registers->mxcsr = (registers->mxcsr & 0xe07f) | 0x1f80;
    registers->x87_control = (registers->x87_control & 0xc00) | 0x37f;
    if (WIDTH < 64)
        memset(registers->masks, 0, sizeof registers->masks);
    for (int i = 0; i < 32; i++) {
        int kept = i < 16 || WIDTH == 64 ? WIDTH : 0;
        memset(registers->vectors[i] + kept, 0, 64 - kept);
    }
}

// The first GENERAL_REGISTERS words, which do not include the stack pointer.
#define GENERAL_IN(context) ((uint64_t *)(context)->uc_mcontext.gregs)
#define SP_IN(context) GENERAL_IN(context)[REG_RSP]
#define PC_IN(context) GENERAL_IN(context)[REG_RIP]
#define FLAGS_IN(context) GENERAL_IN(context)[REG_EFL]

#define VECTORS_IN(context) ((uint8_t(*)[16])((char *)(context)->uc_mcontext.fpregs + 160))

enum { VECTOR_COUNT = 16, ROUND_TO_ZERO = 0x6000, INSTRUCTION_ALIGNMENT = 1 };

// Flips the carry in a context, and in what is to be stored after it.
static inline void flip_carry(ucontext_t *context, Registers *registers) {
    FLAGS_IN(context) ^= 1;
    registers->general[FLAGS] ^= 0x100;
}

static inline void set_rounding_to_zero(ucontext_t *context, Registers *registers) {
    context->uc_mcontext.fpregs->mxcsr |= ROUND_TO_ZERO;
    registers->mxcsr |= ROUND_TO_ZERO;
}

static inline uint64_t *general_in(ucontext_t *context, int index) {
    static const int places[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, -1,      REG_RBP,
                                 REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                 REG_R12, REG_R13, REG_R14, REG_R15};
    return index == FLAGS ? NULL : GENERAL_IN(context) + places[index];
}

// Single steps, alignment checks, nested tasks and I/O privilege.
static inline bool has_forbidden_flags(void) {
    return __builtin_ia32_readeflags_u64() & 0x47100;
}

#endif
