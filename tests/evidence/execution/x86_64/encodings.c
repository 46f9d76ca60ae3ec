// Draws single instructions. It knows where an encoding's fields are, but no opcode's meaning or
// length: it learns from the verifier which opcodes exist, and from the target map where one ends.
#include "encodings.h"

enum scheme { LEGACY, VEX, EVEX };
enum { NOP = 0x90, MAX_IMMEDIATE_SIZE = 8, ATTEMPTS = 12 };

struct encoding {
    struct instruction prefixes;
    enum scheme scheme;
    uint8_t map, pp, opcode, w, length;
    uint8_t rxb, vvvv;
    uint8_t r_high, masking;    // EVEX's R', and its z, b, V' and aaa in their places
    struct instruction operand; // from the ModRM byte to the displacement
};

// An opcode that the verifier accepts with this reg field, and with memory or with a register.
struct word {
    struct encoding encoding;
    bool has_any_reg;
    uint8_t registers; // the set of r/m values, or none for memory
};

const uint32_t target_machine = EM_X86_64;
static struct word vocabulary[1 << 15];
static uint32_t vocabulary_size;

static void put_legacy_escape(struct instruction *out, const struct encoding *fields) {
    const uint8_t selectors[] = {0, OPERAND_SIZE, 0xf3, 0xf2};
    const uint16_t escapes[] = {0, 0x0f, 0x380f, 0x3a0f};
    put(out, selectors[fields->pp], fields->pp != 0);
    // An odd vvvv, which means nothing here, asks for a REX even if it is empty.
    put(out, REX | fields->w << 3 | fields->rxb, fields->w || fields->rxb || fields->vvvv & 1);
    put(out, escapes[fields->map % 4], (fields->map % 4 > 0) + (fields->map % 4 > 1));
}

static struct instruction encode(const struct encoding *fields) {
    struct instruction out = fields->prefixes;
    uint8_t first = (~fields->rxb & 7) << 5 | fields->map;
    uint8_t second = fields->w << 7 | (~fields->vvvv & 15) << 3 | fields->pp;
    uint8_t vex_second = second | (fields->length != 0) << 2;
    if (fields->scheme == LEGACY)
        put_legacy_escape(&out, fields);
    else if (fields->scheme == EVEX)
        join(&out, BYTES(0x62, first ^ !fields->r_high << 4, second | 4,
                         (fields->masking ^ 8) | fields->length << 5));
    else if ((first & 0x7f) == 0x61 && !fields->w && one_in(2))
        join(&out, BYTES(0xc5, (first & 0x80) | vex_second));
    else
        join(&out, BYTES(0xc4, first, vex_second));
    put(&out, fields->opcode, 1);
    join(&out, fields->operand);
    return out;
}

// The length of the first instruction when nops follow these bytes, or 0 if they are refused.
static uint32_t accepted_length(struct instruction bytes) {
    static struct program probe;
    static struct verified verified;
    probe.machine = draft.machine;
    probe.address = draft.address;
    probe.map_distance = draft.map_distance;
    probe.is_stores_only = draft.is_stores_only;
    probe.size = bytes.size + MAX_IMMEDIATE_SIZE;
    memset(mempcpy(probe.text, bytes.bytes, bytes.size), NOP, MAX_IMMEDIATE_SIZE);
    if (!verify(&probe, (struct lfi_host){0}, &verified))
        return 0;
    uint32_t length = 1;
    while (!is_valid_target(&probe, &verified, length))
        length++;
    return length;
}

// The vocabulary ----------------------------------------------------------------------------------

static bool is_accepted_at_some_length(struct encoding *fields) {
    for (fields->length = 0; fields->length <= 2; fields->length += 2) {
        if (accepted_length(encode(fields)))
            return true;
        if (fields->scheme == LEGACY)
            break;
    }
    return false;
}

static void learn(struct word word) {
    CHECK(vocabulary_size < COUNT(vocabulary));
    vocabulary[vocabulary_size++] = word;
}

static void learn_memory_form(struct encoding fields, uint32_t reg) {
    fields.prefixes = BYTES(GS, ADDRESS_SIZE);
    fields.operand = BYTES(modrm(0, reg, HAS_SIB), modrm(2, 2, 0)); // the SIB byte is a nop too
    bool is_accepted = is_accepted_at_some_length(&fields);
    if (!is_accepted && fields.scheme == LEGACY && fields.map < 2) {
        fields.prefixes.size = 0;
        is_accepted = is_accepted_at_some_length(&fields);
    }
    if (is_accepted)
        learn((struct word){.encoding = fields});
}

static void learn_register_form(struct encoding fields, uint32_t reg) {
    // Only the two oldest maps take r/m as a part of the opcode.
    bool rm_matters = fields.scheme == LEGACY && fields.map < 2;
    struct word word = {0};
    for (uint32_t rm = 0; rm < (rm_matters ? 8 : 1); rm++) {
        fields.operand = BYTES(modrm(3, reg, rm));
        if (is_accepted_at_some_length(&fields))
            word = (struct word){fields, false, word.registers | (rm_matters ? 1 << rm : 0xff)};
    }
    if (word.registers)
        learn(word);
}

static void learn_each_reg(struct encoding fields, void (*learn_form)(struct encoding, uint32_t)) {
    uint32_t first = vocabulary_size;
    for (uint32_t reg = 0; reg < 8; reg++)
        learn_form(fields, reg);
    // In the one-byte map, even a full set of eight may be eight operations.
    if (vocabulary_size - first >= 7 && fields.map != 0) {
        vocabulary[first].has_any_reg = true;
        vocabulary_size = first + 1;
    }
}

void learn_vocabulary(void) {
    const uint8_t first_map[] = {0, 1, 1}, last_map[] = {3, 3, 7};
    for (enum scheme scheme = LEGACY; scheme <= EVEX; scheme++) {
        for (uint32_t key = first_map[scheme] << 11; key >> 11 <= last_map[scheme]; key++) {
            struct encoding fields = {.scheme = scheme,
                                      .map = key >> 11,
                                      .pp = key >> 9 & 3,
                                      .w = key >> 8 & 1,
                                      .opcode = key & 0xff};
            learn_each_reg(fields, learn_memory_form);
            learn_each_reg(fields, learn_register_form);
        }
    }
}

// Drawing -----------------------------------------------------------------------------------------

static uint32_t draw_field(void) {
    return one_in(6) ? RSP : below(8);
}

static struct instruction memory_operand(uint32_t mode, uint32_t reg, uint32_t rm, uint8_t sib) {
    struct instruction operand = BYTES(modrm(mode, reg, rm));
    put(&operand, sib, rm == HAS_SIB);
    bool has_no_base = mode == 0 && (rm == HAS_SIB ? sib & 7 : rm) == 5;
    put(&operand, awkward_number(31), mode == 2 || has_no_base ? 4 : (int)mode);
    return operand;
}

struct instruction stack_operand(uint32_t reg) {
    return memory_operand(below(3), reg, HAS_SIB, modrm(0, NO_INDEX, RSP));
}

static void draw_memory_operand(struct encoding *fields, uint32_t reg, bool is_on_stack) {
    uint8_t sib = modrm(below(4), draw_field(), draw_field());
    fields->operand = memory_operand(below(3), reg, draw_field(), sib);
    fields->prefixes.size = 0;
    uint32_t shape = is_on_stack ? 0 : below(12);
    if (shape < 2)
        fields->operand = stack_operand(reg);
    else if (shape == 2)
        fields->operand = memory_operand(0, reg, 5, 0); // disp(%rip)
    else if (shape == 3)
        fields->prefixes = BYTES(ANY(GS, FS, ADDRESS_SIZE));
    else if (shape > 5)
        fields->prefixes = one_in(4) ? BYTES(ADDRESS_SIZE, GS) : BYTES(GS, ADDRESS_SIZE);
}

static void draw_modifiers(struct encoding *fields) {
    while (one_in(6) && fields->prefixes.size < 12) {
        put(&fields->prefixes,
            ANY(0xf0, 0xf0, 0xf2, 0xf3, OPERAND_SIZE, ADDRESS_SIZE, FS, GS, 0x2e, 0x26, 0x36, 0x3e,
                REX, REX_W),
            1);
    }
    fields->rxb = one_in(2) ? below(8) : 0;
    fields->vvvv = one_in(2) ? draw_field() | below(2) << 3 : 0;
    fields->length = one_in(2) ? below(4) : fields->length;
    fields->r_high = one_in(4);
    fields->masking = (one_in(2) ? below(8) : 0) | one_in(4) << 3;
    fields->masking |= one_in(6) << 4;
    fields->masking |= one_in(6) << 7;
}

static struct encoding vary(const struct word *word, bool is_on_stack) {
    struct encoding fields = word->encoding;
    uint32_t reg = fields.operand.bytes[0] >> 3, rm = draw_field();
    if (word->has_any_reg || one_in(8))
        reg = draw_field();
    while (word->registers && !(word->registers >> rm & 1) && !one_in(16))
        rm = draw_field();
    if (word->registers && !is_on_stack)
        fields.operand = BYTES(modrm(3, reg, rm));
    else
        draw_memory_operand(&fields, reg, is_on_stack);
    draw_modifiers(&fields);
    return fields;
}

// For what the vocabulary's sweep does not reach.
static struct word draw_unknown_word(void) {
    struct word word = {.has_any_reg = true, .registers = one_in(2) ? 0xff : 0};
    word.encoding.scheme = below(3);
    word.encoding.map = below(one_in(4) ? 32 : 4);
    word.encoding.pp = below(4);
    word.encoding.opcode = below(256);
    word.encoding.w = below(2);
    return word;
}

static struct instruction draw(bool is_on_stack) {
    for (;;) {
        struct word word = one_in(8) ? draw_unknown_word() : vocabulary[below(vocabulary_size)];
        for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
            struct encoding fields = vary(&word, is_on_stack);
            struct instruction instruction = encode(&fields);
            uint32_t length = accepted_length(instruction);
            if (length == 0)
                continue;
            put(&instruction, awkward_number(one_in(4) ? 63 : 31), MAX_IMMEDIATE_SIZE);
            instruction.size = length;
            return instruction;
        }
    }
}

struct instruction draw_instruction(void) {
    return draw(false);
}

struct instruction draw_stack_access(void) {
    return draw(true);
}
