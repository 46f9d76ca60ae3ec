// Floating-point modes and flags, in the host and in a guest's dump.
#include "../host/host.h"

#include <arm_acle.h>
#include <lfi_verifier.h>
#include <ucontext.h>

enum { OVERFLOW = 4, ROUND_UP = 1 << 22, ROUND_DOWN = 2 << 22, ROUNDING = 3 << 22 };

// How guest.s begins one. It leaves alone what its classes cannot see.
struct dump {
    uint64_t flags, fpcr, fpsr;
    int64_t minus_a_half_rounded;
};

const size_t dump_size = 432 + 32 * 16;
static uint64_t host_fpsr;

void use_modes(enum host_modes modes) {
    __arm_wsr64("fpcr", ROUND_UP);
    __arm_wsr64("fpsr", modes == WITHOUT_FLAGS ? 0 : OVERFLOW);
}

void set_host_modes(enum host_modes modes) {
    use_modes(modes);
    host_fpsr = __arm_rsr64("fpsr");
}

static void check_modes(uint64_t fpcr, uint64_t fpsr) {
    EQUAL(__arm_rsr64("fpcr"), fpcr);
    EQUAL(__arm_rsr64("fpsr"), fpsr);
    host_checks++;
}

void check_host_modes(bool may_raise) {
    (void)may_raise;
    check_modes(ROUND_UP, host_fpsr);
}

void check_default_modes(void) {
    check_modes(0, 0);
}

void check_modes_in_handler(void) {
    check_modes(ROUND_UP, 0);
}

bool may_raise_flags(long state) {
    (void)state;
    return false;
}

const char *find_foreign_modes(const void *bytes) {
    const struct dump *dump = bytes;
    bool has_control = probe_state & LFI_ARM64_STATE_FP_CONTROL;
    if (((probe_state & LFI_ARM64_STATE_VECTOR) && dump->minus_a_half_rounded) ||
        (has_control && (dump->fpcr & ROUNDING) == ROUND_DOWN))
        return "a rival's rounding mode";
    return has_control && (dump->fpsr & OVERFLOW) ? "an exception flag that it did not raise"
                                                  : NULL;
}

size_t spoilt_bytes(void) {
    const size_t general_and_words = (18 + 17) * 8;
    return general_and_words + (probe_state & LFI_ARM64_STATE_VECTOR ? 32 * 16 : 0);
}

uintptr_t interrupted_address(const void *context) {
    return ((const ucontext_t *)context)->uc_mcontext.pc;
}
