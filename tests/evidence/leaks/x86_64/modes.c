// Flags and floating-point modes, in the host and in a guest's dump.
#include "../host/host.h"

#include <lfi_verifier.h>
#include <ucontext.h>
#include <xmmintrin.h>

enum { DIVISION_BY_ZERO = 4, OVERFLOW = 8, EXCEPTIONS = 0x3f, X87_PENDING = 0x80 };
enum { DEFAULT_MXCSR = 0x1f80, MXCSR_ROUNDING = 13, DEFAULT_X87 = 0x37f, X87_ROUNDING = 10 };
enum { DIRECTION_FLAG = 1 << 10, ARITHMETIC_FLAGS = 0x8d5, FIXED_FLAGS = 0x202, EMPTY = 0xffff };

struct x87_environment {
    uint16_t control, unused_1, status, unused_2, tags, unused_3;
    uint32_t pointers[4];
};

// How guest.s begins one. It leaves alone what its classes cannot see.
struct dump {
    uint64_t flags;
    uint32_t mxcsr;
    int32_t minus_a_half_rounded;
    struct x87_environment x87;
};

const size_t dump_size = 384 + 32 * 64;
int vector_width;
static unsigned host_mxcsr;
static uint16_t host_x87_control;

static bool has(long classes) {
    return probe_state & classes;
}

void use_modes(enum host_modes modes) {
    vector_width = __builtin_cpu_supports("avx512bw") ? 64
                   : __builtin_cpu_supports("avx")    ? 32
                                                      : 16;
    unsigned flags = modes == WITHOUT_FLAGS ? 0 : OVERFLOW;
    unsigned unmasked = modes == WITH_X87_TRAP ? DIVISION_BY_ZERO : 0;
    struct x87_environment x87 = {.control =
                                      (DEFAULT_X87 | HOST_ROUNDING << X87_ROUNDING) & ~unmasked,
                                  .status = flags,
                                  .tags = EMPTY};
    __asm__ volatile("fninit; fldenv %0" : : "m"(x87));
    _mm_setcsr(DEFAULT_MXCSR | HOST_ROUNDING << MXCSR_ROUNDING | flags);
}

void set_host_modes(enum host_modes modes) {
    use_modes(modes);
    host_mxcsr = _mm_getcsr();
    __asm__ volatile("fnstcw %0" : "=m"(host_x87_control));
}

static void check_modes(unsigned mxcsr, unsigned x87_control, unsigned tolerated) {
    struct x87_environment x87;
    __asm__ volatile("fnstenv %0; fldcw %0" : "=m"(x87));
    EQUAL(__builtin_ia32_readeflags_u64() & ~ARITHMETIC_FLAGS, FIXED_FLAGS);
    EQUAL(_mm_getcsr() & ~tolerated, mxcsr);
    EQUAL(x87.control, x87_control);
    EQUAL(x87.tags, EMPTY);
    EQUAL(x87.status & (EXCEPTIONS | X87_PENDING) & ~tolerated, mxcsr & EXCEPTIONS);
    host_checks++;
}

void check_host_modes(bool may_raise) {
    check_modes(host_mxcsr, host_x87_control, may_raise ? EXCEPTIONS & ~host_mxcsr : 0);
}

void check_default_modes(void) {
    check_modes(DEFAULT_MXCSR, DEFAULT_X87, 0);
}

// Linux resets them, but QEMU's user mode may not.
void check_modes_in_handler(void) {
    if (!setting("EMULATED", false))
        check_default_modes();
}

bool may_raise_flags(long state) {
    return !(state & ~(LFI_X86_64_STATE_X87 | LFI_X86_64_STATE_AVX));
}

const char *find_foreign_modes(const void *bytes) {
    const struct dump *dump = bytes;
    unsigned own_flags = has(LFI_X86_64_STATE_DIRECTION) ? DIRECTION_FLAG : 0;
    if ((dump->flags & ~(ARITHMETIC_FLAGS | own_flags)) != FIXED_FLAGS)
        return "a flag that it did not set";
    if (dump->minus_a_half_rounded ||
        (has(LFI_X86_64_STATE_MXCSR) && (dump->mxcsr >> MXCSR_ROUNDING & 3) == RIVAL_ROUNDING) ||
        (has(LFI_X86_64_STATE_X87) && (dump->x87.control >> X87_ROUNDING & 3) == RIVAL_ROUNDING))
        return "a rival's rounding mode";
    if ((has(LFI_X86_64_STATE_MXCSR) && (dump->mxcsr & OVERFLOW)) ||
        (has(LFI_X86_64_STATE_X87_RAW) && (dump->x87.status & OVERFLOW)))
        return "an exception flag that it did not raise";
    return NULL;
}

size_t spoilt_bytes(void) {
    const size_t general_and_words = (6 + 5) * 8 + 4, x87 = 7 * 10, masks = 8 * 8;
    size_t vectors = has(LFI_X86_64_STATE_AVX512) ? 32 * 64 + masks
                     : has(LFI_X86_64_STATE_AVX)  ? 16 * 32
                                                  : 16 * 16;
    return general_and_words + vectors + (has(LFI_X86_64_STATE_X87) ? x87 : 0);
}

uintptr_t interrupted_address(const void *context) {
    return ((const ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
}
