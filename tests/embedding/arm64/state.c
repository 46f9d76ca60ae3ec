// What docs/abi.md says that a library's registers hold.
#include "../hosts/puppet.h"

#include <arm_acle.h>

enum { BASE8 = 12, ADDRESS = 13, BASE = 15, FUNCTION = 16, LINK = 30 };
enum { VECTOR = 1, CONTROL = 2 };
enum { ROUND_UPWARD = 1 << 22, AWKWARD_FPCR = 0x3c00000, WORDS = 17 };

// As puppet.s lays them out. It leaves zero in what it does not touch.
struct registers {
    uint64_t general[31], stack_pointer, words[WORDS], fpcr;
    _Alignas(512) uint64_t vectors[32][2];
};

bool has_lost_a_register;
static uint64_t host_fpcr;

void set_host_modes(void) {
    __arm_wsr64("fpcr", host_fpcr = __arm_rsr64("fpcr") | ROUND_UPWARD);
}

void set_host_segment(UNUSED const void *base) {
}

void check_host_modes(void) {
    EQUAL(__arm_rsr64("fpcr"), host_fpcr);
}

static struct registers registers_at(lfi_sandbox *sandbox, const char *name) {
    struct registers registers;
    OK(lfi_sandbox_read(sandbox, &registers, AT(address_of(name)), sizeof registers));
    return registers;
}

static void compare(lfi_sandbox *sandbox, const struct registers *seen,
                    struct registers *expected) {
    uint64_t base = (uint64_t)slot_base(sandbox);
    CHECK(seen->general[LINK] - base - TEXT < 0x10000);
    EQUAL(seen->stack_pointer >> 32, base >> 32);
    expected->general[BASE] = expected->general[ADDRESS] = base;
    expected->general[BASE8] = base + 8;
    for (int i = 0; i < LINK; i++)
        EQUAL(seen->general[i], expected->general[i]);

    long state = load_word(sandbox, address_of("state"));
    for (int i = 0; i < 64 && (state & VECTOR); i++)
        EQUAL(seen->vectors[i / 2][i % 2], expected->vectors[i / 2][i % 2]);
    if (state & CONTROL)
        EQUAL(seen->fpcr, expected->fpcr);
}

void check_entry(lfi_sandbox *sandbox, lfi_function function, long argument, bool own) {
    struct registers seen = registers_at(sandbox, "at_entry"), wanted = {0};
    if (own)
        wanted = registers_at(sandbox, "wanted");
    compare(sandbox, &seen,
            &(struct registers){.general = {argument, [FUNCTION] = function.address.bits},
                                .fpcr = host_fpcr});
    for (int i = 0; i < WORDS; i++)
        CHECK(seen.words[i] == wanted.words[i] || (i > 0 && !seen.words[i]));
}

void check_after_host(lfi_sandbox *sandbox, long result) {
    struct registers seen = registers_at(sandbox, "after_host");
    struct registers wanted = registers_at(sandbox, "wanted");
    struct registers expected = {.general = {result}, .vectors = {{result}}, .fpcr = AWKWARD_FPCR};
    for (int i = 19; i < LINK; i++)
        expected.general[i] = wanted.general[i];
    for (int i = 8; i < 16; i++)
        expected.vectors[i][0] = wanted.vectors[i][0];
    compare(sandbox, &seen, &expected);
    CHECK(memcmp(seen.words, wanted.words, sizeof seen.words) == 0);
}
