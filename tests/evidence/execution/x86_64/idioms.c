// The shapes of the sequences in docs/abi.md, which chance alone would never spell. They take any
// register and any number, whether or not the ABI allows it.
#include "encodings.h"

enum { STORE = 0x89, LOAD = 0x8b, GROUP_5 = 0xff, RET = 0xc3 };
enum { CALL = 2, JUMP = 4, PUSH = 6 }; // in group 5
enum { MAX_LENGTH = 15 };
enum { ENTRY = 0, ADDR = 16, TARGET = 24 };

static struct instruction rex(bool is_wide, uint32_t reg, uint32_t rm) {
    struct instruction prefix = {0};
    uint8_t bits = is_wide << 3 | reg / 8 << 2 | rm / 8;
    put(&prefix, REX | bits, bits != 0);
    return prefix;
}

static struct instruction on_registers(bool is_wide, uint8_t opcode, uint32_t reg, uint32_t rm) {
    struct instruction out = rex(is_wide, reg, rm);
    join(&out, BYTES(opcode, modrm(3, reg, rm)));
    return out;
}

static struct instruction on_word(bool is_wide, uint8_t opcode, uint32_t reg, int64_t offset) {
    struct instruction out = BYTES(FS);
    join(&out, rex(is_wide, reg, 0));
    join(&out, BYTES(opcode, modrm(0, reg, HAS_SIB), modrm(0, NO_INDEX, 5)));
    put(&out, offset, 4);
    return out;
}

static int64_t usually(int64_t value, int64_t otherwise) {
    return one_in(4) ? otherwise : value;
}

static int64_t any_word(void) {
    return usually(8 * (int64_t)below(11) - 8, (int64_t)below(80) - 8);
}

static void look_up(struct piece *piece, uint32_t reg) {
    struct instruction out = BYTES(GS, ADDRESS_SIZE);
    put(&out, REX | reg / 8 * 5, reg >= 4);
    join(&out, BYTES(0x8a, modrm(2, reg, reg)));
    put(&out, modrm(0, NO_INDEX, RSP), reg % 8 == HAS_SIB);
    put(&out, draft.map_distance, 4);
    append(piece, out);
}

static void add_base(struct piece *piece, uint32_t reg) {
    append(piece, on_registers(false, 0x31, RSP, reg));
    append(piece, on_registers(true, 0x31, RSP, reg));
}

static void indirect_branch(struct piece *piece) {
    uint32_t reg = below(16);
    look_up(piece, reg);
    add_base(piece, reg);
    struct instruction branch = on_registers(false, GROUP_5, ANY(CALL, JUMP), reg);
    if (one_in(8)) { // through the memory that the register points at
        struct instruction prefixed = BYTES(GS, ADDRESS_SIZE);
        branch.bytes[branch.size - 1] &= ~modrm(3, 0, 0);
        join(&prefixed, branch);
        branch = prefixed;
    }
    append(piece, branch);
}

static void return_by_register(struct piece *piece) {
    uint32_t reg = usually(R11, below(16));
    look_up(piece, reg);
    add_base(piece, reg);
    struct instruction push = rex(false, 0, reg);
    put(&push, 0x50 + reg % 8, 1);
    append(piece, push);
    append(piece, BYTES(RET));
}

static void branch_by_word(struct piece *piece) {
    uint32_t kind = ANY(CALL, JUMP, PUSH);
    append(piece, on_word(false, GROUP_5, kind, ANY(ENTRY, TARGET, TARGET, any_word())));
    if (kind == PUSH)
        append(piece, BYTES(RET));
}

static void set_target(struct piece *piece) {
    uint32_t reg = below(16);
    look_up(piece, reg);
    bool has_base = one_in(2);
    if (has_base)
        add_base(piece, reg);
    append(piece, on_word(usually(has_base, !has_base), STORE, reg, TARGET));
    if (one_in(2))
        branch_by_word(piece);
}

static void move_word(struct piece *piece) {
    bool is_wide = one_in(2);
    uint8_t opcode = usually(ANY(LOAD, STORE), below(256));
    uint32_t reg = usually(below(16), RSP);
    append(piece, on_word(is_wide, opcode, reg, any_word()));
}

static void set_stack_pointer(struct piece *piece) {
    uint32_t reg = below(16);
    append(piece, on_registers(false, 0x31, RSP, reg));
    append(piece, on_registers(true, 0x31, reg, RSP));
}

static void guard_pointer(struct piece *piece, uint32_t reg) {
    if (one_in(2)) {
        add_base(piece, reg);
    } else {
        append(piece, on_word(false, STORE, reg, ADDR));
        append(piece, on_word(true, LOAD, reg, ADDR));
    }
}

static void string(struct piece *piece) {
    if (!one_in(4))
        guard_pointer(piece, RSI);
    if (!one_in(4))
        guard_pointer(piece, RDI);
    struct instruction out = {0};
    uint8_t stray = ANY(ADDRESS_SIZE, FS, GS), repeat = ANY(0xf3, 0xf3, 0xf2);
    uint8_t width = ANY(OPERAND_SIZE, REX_W);
    put(&out, stray, one_in(8));
    put(&out, repeat, one_in(2));
    put(&out, width, one_in(3));
    put(&out, ANY(0xa4, 0xa6, 0xaa, 0xac, 0xae) | one_in(2), 1);
    append(piece, out);
}

static void direct_branch(struct piece *piece) {
    const struct instruction branches[] = {BYTES(0x70 + below(16), 0),
                                           BYTES(0xe0 + below(4), 0),
                                           BYTES(0xeb, 0),
                                           BYTES(0x0f, 0x80 + below(16), 0, 0, 0, 0),
                                           BYTES(0xe9, 0, 0, 0, 0),
                                           BYTES(0xe8, 0, 0, 0, 0)};
    append(piece, ANY_OF(branches));
    piece->at[piece->count - 1].is_branch = true;
}

void aim(struct instruction *branch, int64_t distance) {
    int64_t displacement = distance - branch->size;
    int size = branch->size > 2 ? 4 : 1;
    branch->size -= size;
    put(branch, displacement, size);
}

static void touch_stack(struct piece *piece) {
    struct instruction move = rex(one_in(2), 0, 0);
    put(&move, 0x88 + below(4), 1);
    join(&move, stack_operand(below(8)));
    if (one_in(3)) // whatever passes for a probe after `subq $8, %rsp`
        append(piece, draw_sequel(BYTES(REX_W, 0x83, 0xec, 8), draw_stack_access));
    else
        append(piece, one_in(2) ? move : BYTES(0x50 + below(16)));
}

static void adjust_stack(struct piece *piece) {
    enum { ADD = 0, AND = 4, SUB = 5, LEA = 0x8d };
    bool is_short = one_in(4);
    struct instruction out =
        on_registers(true, is_short ? 0x83 : 0x81, ANY(ADD, SUB, AND, below(8)), RSP);
    put(&out, awkward_number(one_in(2) ? 22 : 31), is_short ? 1 : 4);
    if (one_in(4)) {
        out = BYTES(REX_W, LEA);
        join(&out, stack_operand(RSP));
    }
    append(piece, out);
}

// An adjustment, something that may not bear one, something that may pass for a probe, and a loop.
static void walk_stack(struct piece *piece) {
    void (*const hazards[])(struct piece *) = {adjust_stack,    direct_branch,      string,
                                               indirect_branch, return_by_register, move_word,
                                               branch_by_word,  set_stack_pointer,  set_target};
    adjust_stack(piece);
    if (one_in(2))
        ANY_OF(hazards)(piece);
    touch_stack(piece);
    if (one_in(2))
        direct_branch(piece);
}

static void stray_prefix(struct piece *piece) {
    idioms[below(idiom_count)](piece);
    struct instruction *victim = &piece->at[below(piece->count)];
    struct instruction prefixed = BYTES(ANY(ADDRESS_SIZE, OPERAND_SIZE, FS, GS, REX + below(16)));
    if (victim->size < MAX_LENGTH) {
        join(&prefixed, *victim);
        *victim = prefixed;
    }
}

// A guard whose first instruction never runs, for it is the tail of a `movabs`.
static void buried_guard(struct piece *piece) {
    void (*const guards[])(struct piece *) = {indirect_branch, return_by_register, set_target,
                                              set_stack_pointer, string};
    ANY_OF(guards)(piece);
    struct instruction cover = BYTES(REX_W, 0xb8 + below(8));
    put(&cover, random_word(), piece->at[0].size < 8 ? 8 - piece->at[0].size : 0);
    join(&cover, piece->at[0]);
    piece->at[0] = cover;
}

void (*const idioms[])(struct piece *piece) = {
    indirect_branch, return_by_register, branch_by_word, set_target,    move_word,
    move_word,       set_stack_pointer,  string,         direct_branch, adjust_stack,
    walk_stack,      walk_stack,         walk_stack,     walk_stack,    buried_guard,
    stray_prefix,    stray_prefix};
const uint32_t idiom_count = COUNT(idioms);
