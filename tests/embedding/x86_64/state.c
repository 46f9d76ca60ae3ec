// What docs/abi.md says that a library's registers hold.
#include "../hosts/puppet.h"

#include <asm/prctl.h>
#include <fenv.h>
#include <xmmintrin.h>

enum { RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI, R8, R9, R10, R11, R12 };
enum { X87 = 1, MXCSR = 4, X87_MODES = 256, X87_RAW = 512 };
enum { DIRECTION_FLAG = 1 << 10, MXCSR_FLAGS = 0x3f };
enum { AWKWARD_MXCSR = 0xe040, AWKWARD_X87 = 0xc7b };

// As puppet.s lays them out. It leaves zero in what it does not touch.
struct registers {
    uint64_t general[16], flags, thread_pointer, spills[4], address_word, unused;
    uint64_t masks[8], mmx[8], mxcsr;
    struct {
        uint32_t control, status, tags, instruction, opcode, operand, selector;
        struct __attribute__((packed)) {
            uint64_t digits;
            uint16_t exponent;
        } stack[8];
    } x87;
    _Alignas(512) uint64_t vectors[32][8];
};

bool has_lost_a_register;
int vector_width;
static unsigned host_mxcsr, host_x87;

void set_host_modes(void) {
    vector_width = __builtin_cpu_supports("avx512bw") ? 64
                   : __builtin_cpu_supports("avx")    ? 32
                                                      : 16;
    fesetround(FE_UPWARD);
    femode_t modes;
    fegetmode(&modes);
    host_mxcsr = modes.__mxcsr & ~MXCSR_FLAGS;
    host_x87 = modes.__control_word;
}

void set_host_segment(const void *base) {
    SUCCEEDS(syscall(SYS_arch_prctl, ARCH_SET_GS, base));
}

void check_host_modes(void) {
    EQUAL(__builtin_ia32_readeflags_u64() & DIRECTION_FLAG, 0);
    EQUAL(_mm_getcsr() & ~MXCSR_FLAGS, host_mxcsr);
    fenv_t environment;
    fegetenv(&environment);
    EQUAL(environment.__control_word, host_x87);
    EQUAL(environment.__tags, 0xffff);
    volatile long double one = 1;
    CHECK(one / 4 == 0.25L); // A pending exception would be raised here.
}

static struct registers registers_at(lfi_sandbox *sandbox, const char *name) {
    struct registers registers;
    OK(lfi_sandbox_read(sandbox, &registers, AT(address_of(name)), sizeof registers));
    return registers;
}

static bool is_text(lfi_sandbox *sandbox, uint64_t address) {
    return address - TEXT < 0x10000 || address - (uint64_t)slot_base(sandbox) - TEXT < 0x10000;
}

static void check_beyond_general(lfi_sandbox *sandbox, const struct registers *seen,
                                 uint64_t first_vector) {
    for (int i = 0; i < 32 * 8; i++)
        EQUAL(seen->vectors[i / 8][i % 8], i ? 0 : first_vector);
    for (int i = 0; i < 8; i++) {
        EQUAL(seen->masks[i], 0);
        EQUAL(seen->mmx[i], 0);
    }
    // Arithmetic finds a NaN in an empty register, and MMX sets every bit of the exponent.
    long state = load_word(sandbox, address_of("state"));
    EACH(value, seen->x87.stack) {
        EQUAL(value->digits, (state & (X87 | X87_RAW)) == X87 ? 3UL << 62 : 0);
        CHECK(value->exponent == 0 || value->exponent == 0xffff);
    }
    EQUAL((uint16_t)seen->x87.tags, state & X87_RAW ? 0xffff : 0);
    EQUAL((uint16_t)seen->x87.status, 0);
    CHECK(!seen->x87.instruction || is_text(sandbox, seen->x87.instruction));
    CHECK(!seen->x87.operand || seen->x87.operand - TEXT < 0x40000);
    EQUAL(seen->address_word >> 32, (uint64_t)slot_base(sandbox) >> 32);
    EQUAL(seen->general[RSP] >> 32, (uint64_t)slot_base(sandbox) >> 32);
}

void check_entry(lfi_sandbox *sandbox, lfi_function function, long argument, bool own) {
    struct registers seen = registers_at(sandbox, "at_entry"), wanted = {0};
    if (own)
        wanted = registers_at(sandbox, "wanted");
    for (int i = 0; i < 16; i++)
        if (i != RSP && i != R10)
            EQUAL(seen.general[i], i == RAX   ? 8
                                   : i == RDI ? argument
                                   : i == R11 ? function.address.bits
                                              : 0);
    CHECK(is_text(sandbox, seen.general[R10]));
    EQUAL(seen.flags & DIRECTION_FLAG, 0);
    EQUAL(seen.thread_pointer, wanted.thread_pointer);
    for (int i = 0; i < 4; i++)
        CHECK(!seen.spills[i] || seen.spills[i] == wanted.spills[i]);
    CHECK(!(uint32_t)seen.address_word ||
          (uint32_t)seen.address_word == (uint32_t)wanted.spills[3]);
    check_beyond_general(sandbox, &seen, 0);

    long state = load_word(sandbox, address_of("state"));
    if (state & MXCSR)
        EQUAL(seen.mxcsr, host_mxcsr);
    if (state & X87)
        EQUAL((uint16_t)seen.x87.control, host_x87);
}

void check_after_host(lfi_sandbox *sandbox, long result) {
    struct registers seen = registers_at(sandbox, "after_host");
    struct registers wanted = registers_at(sandbox, "wanted");
    for (int i = 0; i < 16; i++) {
        bool is_kept = i == RBX || i == RBP || i >= R12;
        bool is_resume_address = (i == RCX || i == R11) && is_text(sandbox, seen.general[i]);
        if (i != RSP && !is_resume_address)
            EQUAL(seen.general[i], is_kept ? wanted.general[i] : i == RAX ? result : 0);
    }
    EQUAL(seen.thread_pointer, wanted.thread_pointer);
    CHECK(memcmp(seen.spills, wanted.spills, sizeof seen.spills) == 0);
    EQUAL((uint32_t)seen.address_word, (uint32_t)wanted.spills[3]);
    check_beyond_general(sandbox, &seen, result);

    long state = load_word(sandbox, address_of("state"));
    if (state & MXCSR)
        EQUAL(seen.mxcsr & ~MXCSR_FLAGS, AWKWARD_MXCSR);
    if (state & X87)
        EQUAL((uint16_t)seen.x87.control, state & X87_MODES ? AWKWARD_X87 : host_x87);
}
