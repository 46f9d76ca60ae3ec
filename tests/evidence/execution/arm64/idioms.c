// The shapes of the forms in docs/abi.md, which chance alone would seldom spell. They take any
// register and any number, whether or not the ABI allows it.
#include "encodings.h"

#define ADD_UXTW 0x8b204000
#define ADD_IMMEDIATE 0x91000000
#define ADR 0x10000000
#define STR 0xf9000000
#define LDR 0xf9400000
#define STRB_UXTW 0x38204800
#define BR 0xd61f0000
#define BLR 0xd63f0000
#define RET 0xd65f0000

static void emit(struct piece *piece, uint32_t word) {
    append(piece, from_word(word));
}

static uint32_t usually(uint32_t reg) {
    return one_in(6) ? draw_register() : reg;
}

static uint32_t address_register(void) {
    return usually(ANY(ADDRESS_REGISTERS));
}

static void guard(struct piece *piece, uint32_t reg) {
    uint32_t word = ADD_UXTW | usually(BASE) << RN | reg;
    if (one_in(3) && reg != SP) {
        word = with_field(ADR | below(2) << 31 | reg, 5, 19, awkward_number(19));
        emit(piece, with_field(word, 29, 2, below(4)));
    } else {
        emit(piece, with_field(word, RM, 5, draw_register()));
    }
}

static void direct_branch(struct piece *piece) {
    const uint32_t branches[] = {0x14000000, 0x94000000, 0x54000000, 0x34000000, 0x36000000};
    uint32_t word = ANY_OF(branches);
    if (word >> 29 == 1) // cbz and tbz have a size, a sense and a register
        word |= (random_word() & 0x81000000) | (word & 1 << 25 ? below(32) << 19 : 0);
    struct instruction branch = from_word(with_field(word, RD, 5, draw_register()));
    branch.is_branch = true;
    aim(&branch, branch.size);
    append(piece, branch);
}

void aim(struct instruction *branch, int64_t distance) {
    uint32_t word;
    memcpy(&word, branch->bytes, sizeof word);
    bool is_unconditional = (word >> 29 & 3) == 0, tests_bit = word >> 25 & 1;
    word = is_unconditional ? with_field(word, 0, 26, distance / 4)
                            : with_field(word, 5, tests_bit ? 14 : 19, distance / 4);
    memcpy(branch->bytes, &word, sizeof word);
}

static void branch_to(struct piece *piece, uint32_t reg) {
    emit(piece, ANY(BR, BLR, RET) | reg << RN);
}

static void indirect_branch(struct piece *piece) {
    branch_to(piece, address_register());
}

static void move_word(struct piece *piece) {
    uint32_t word = with_field(ANY(LDR, STR) | THREAD << RN, 10, 12, below(20));
    emit(piece, word | draw_register());
}

static void indexed_access(struct piece *piece) {
    uint32_t word = STRB_UXTW | (random_word() & 0xc4c00000); // or a load, of any size and kind
    word = with_field(word, RN, 5, usually(ANY(BASE, BASE8)));
    word = with_field(word, RM, 5, draw_register());
    emit(piece, word | draw_register());
}

static void runtime_call(struct piece *piece) {
    emit(piece, LDR | THREAD << RN | usually(LINK));
    emit(piece, BLR | usually(LINK) << RN);
}

static void set_stack_pointer(struct piece *piece) {
    guard(piece, SP);
}

static void adjust_stack(struct piece *piece) {
    uint32_t word = ADD_IMMEDIATE | (random_word() & 0x40400000) | SP; // or `sub`, or shifted
    word = with_field(word, RN, 5, usually(SP));
    emit(piece, with_field(word, 10, 12, llabs(awkward_number(12))));
}

// What a register that waits may not bear.
static void hazard(struct piece *piece, uint32_t reg) {
    void (*const hazards[])(struct piece *) = {direct_branch, indirect_branch, runtime_call,
                                               adjust_stack, set_stack_pointer};
    if (one_in(2))
        ANY_OF(hazards)(piece);
    else
        emit(piece, draw_word_with(ANY(RN, RN, RD), reg));
}

// A write to an address register, something that may pass for its guard, and a use.
static void reload(struct piece *piece) {
    uint32_t reg = address_register();
    if (one_in(4))
        emit(piece, LDR | (1 + below(17)) << 10 | THREAD << RN | reg);
    else
        emit(piece, draw_word_with(ANY(RD, RD, RD, RA, RM), reg));
    if (one_in(2))
        hazard(piece, reg);
    guard(piece, reg);
    if (one_in(3))
        branch_to(piece, reg);
    else if (one_in(2))
        emit(piece, draw_word_with(RN, reg));
}

static struct instruction draw_stack_access(void) {
    return from_word(draw_word_with(RN, SP));
}

// An adjustment, something that may pass for its probe, and a loop.
static void walk_stack(struct piece *piece) {
    adjust_stack(piece);
    if (one_in(2))
        hazard(piece, SP);
    append(piece,
           draw_sequel(from_word(ADD_IMMEDIATE | 16 << 10 | SP << RN | SP), draw_stack_access));
    if (one_in(2))
        direct_branch(piece);
}

void (*const idioms[])(struct piece *piece) = {
    direct_branch, indirect_branch, move_word,      runtime_call,  set_stack_pointer,
    adjust_stack,  reload,          reload,         reload,        walk_stack,
    walk_stack,    walk_stack,      indexed_access, indexed_access};
const uint32_t idiom_count = COUNT(idioms);
