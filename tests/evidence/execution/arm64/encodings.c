// Draws single words. It knows where the register fields are, but no opcode: it learns from the
// verifier which exist.
//
// Most accepted words belong to a few instructions with big immediates. So words are sorted by how
// many of their opcode bits can flip and leave an accepted word, and each sort is drawn as often.
#include "encodings.h"

enum { OPCODE_BITS = 22, SAMPLE_SIZE = 1 << 14 };
// Beyond the sorts by freedom, for words that have opcode bits in the place of a register.
enum { SYSTEM_SORT = OPCODE_BITS + 1, UNARY_SORT, SORT_COUNT };

const uint32_t target_machine = EM_AARCH64;

static struct sort {
    uint32_t count; // of all its words, of which the sample is a fair one
    uint32_t sample[SAMPLE_SIZE];
} sorts[SORT_COUNT];

// Whether the word can start a text. This is a hundred times as fast as checking one.
static bool passes(uint32_t word) {
    return lfi_verifier_tolerates((const uint8_t *)&word, sizeof word, GIB, 0, 0);
}

static void learn(struct sort *sort, uint32_t word) {
    uint32_t index = sort->count < SAMPLE_SIZE ? sort->count : below(sort->count + 1);
    if (index < SAMPLE_SIZE)
        sort->sample[index] = word;
    sort->count++;
}

static void learn_system_words(void) {
    const uint32_t registers[] = {SP, LINK};
    for (uint32_t word = 0xd5000000; word < 0xd5400000; word += 1 << RN) {
        for (uint32_t i = 0; i < COUNT(registers); i++) {
            if (passes(word | registers[i]))
                learn(&sorts[SYSTEM_SORT], word | registers[i]);
        }
    }
}

// The low bits that each opcode is tried with, and for each opcode the set of those that pass.
static const uint16_t endings[] = {0, LINK << RN, BASE << RN, 8, 13};
static uint8_t endings_of[1 << OPCODE_BITS];

static bool is_unary(uint32_t opcode) {
    int choices = 0;
    for (uint32_t rm = 0; rm < 32; rm++)
        choices += endings_of[with_field(opcode, RM - RA, 5, rm)] != 0;
    return choices <= 12;
}

static void learn_with_rarest_ending(uint32_t opcode) {
    uint32_t least_freedom = SYSTEM_SORT, word = 0;
    for (uint32_t i = 0; i < COUNT(endings); i++) {
        uint32_t freedom = 0;
        if (!(endings_of[opcode] >> i & 1))
            continue;
        for (int bit = 0; bit < OPCODE_BITS; bit++)
            freedom += endings_of[opcode ^ 1 << bit] >> i & 1;
        if (freedom < least_freedom) {
            least_freedom = freedom;
            word = opcode << RA | endings[i];
        }
    }
    learn(&sorts[is_unary(opcode) ? UNARY_SORT : least_freedom], word);
}

void learn_vocabulary(void) {
    for (uint32_t opcode = 0; opcode < COUNT(endings_of); opcode++) {
        for (uint32_t i = 0; i < COUNT(endings); i++)
            endings_of[opcode] |= passes(opcode << RA | endings[i]) << i;
    }
    for (uint32_t opcode = 0; opcode < COUNT(endings_of); opcode++) {
        if (endings_of[opcode])
            learn_with_rarest_ending(opcode);
    }
    learn_system_words();
}

uint32_t draw_register(void) {
    return one_in(3) ? ANY(BASE8, THREAD, BASE, SP, ADDRESS_REGISTERS) : below(32);
}

uint32_t draw_word(void) {
    if (one_in(8))
        return random_word() >> 32;
    const struct sort *sort;
    do
        sort = &sorts[one_in(6) ? UNARY_SORT : below(SORT_COUNT)];
    while (sort->count <= below(64)); // a sort of only a few words needs fewer draws
    uint32_t word = sort->sample[below(sort->count < SAMPLE_SIZE ? sort->count : SAMPLE_SIZE)];

    // Some changes go unasked, since the shortcut may accept what `passes` does not.
    const int fields[] = {RD, RN, RN, RN, RA, RM};
    for (uint32_t i = 0; i < COUNT(fields); i++) {
        uint32_t changed = with_field(word, fields[i], 5, draw_register());
        bool is_wanted = fields[i] < RA || one_in(3);
        if (is_wanted && (passes(changed) || one_in(24)))
            word = changed;
    }
    return word;
}

uint32_t draw_word_with(int start, uint32_t reg) {
    uint32_t word;
    do
        word = with_field(draw_word(), start, 5, reg);
    while (!passes(word) && !one_in(8));
    return word;
}

struct instruction draw_instruction(void) {
    return from_word(draw_word());
}
