// `generate SEED COUNT` writes programs that the verifier accepts.
//
// A program grows by random changes, and each stays if the verifier accepts the result. Nothing
// here knows a rule, so whatever the verifier wrongly allows ends up in a program.
#include "pieces.h"

enum { LENGTH = 96, INSERTIONS = 600, AIMS = 4, BIT_FLIPS = 48, SEQUEL_ATTEMPTS = 100 };

struct listing {
    uint32_t count;
    struct instruction at[LENGTH + COUNT((struct piece){0}.at)];
};

struct program draft;
static struct listing kept;
// Without a limit each program would touch all state, and none could be seen to touch too much.
static uint32_t allowed_state;

static void choose_place(void) {
    draft = (struct program){.machine = target_machine};
    uint32_t page = page_size_of(&draft), map_pages = target_machine == EM_X86_64;
    const struct {
        uint32_t address, map_distance;
    } places[] = {{EDGE_SIZE, LOW_MAP_DISTANCE},
                  {EDGE_SIZE, LOW_MAP_DISTANCE},
                  {2 * GIB - page, GIB},
                  {HEAP_END - page - map_pages * page, page}};
    uint32_t choice = below(COUNT(places));
    draft.address = places[choice].address;
    draft.map_distance = map_pages * places[choice].map_distance;
}

static bool assemble(const struct listing *listing) {
    draft.size = 0;
    for (const struct instruction *one = listing->at; one < listing->at + listing->count; one++) {
        if (draft.size + one->size > sizeof draft.text)
            return false;
        memcpy(draft.text + draft.size, one->bytes, one->size);
        draft.size += one->size;
    }
    return true;
}

static bool is_accepted(const struct listing *listing) {
    static struct verified verified;
    return assemble(listing) && verify(&draft, (struct lfi_host){0}, &verified) &&
           !(verified.state & ~allowed_state);
}

static bool keep_if_accepted(const struct listing *listing) {
    if (!is_accepted(listing))
        return false;
    kept = *listing;
    return true;
}

struct instruction draw_sequel(struct instruction first, struct instruction (*draw)(void)) {
    struct listing pair = {2, {first, draw()}};
    for (int attempt = 1; attempt < SEQUEL_ATTEMPTS && !is_accepted(&pair); attempt++)
        pair.at[1] = draw();
    return pair.at[1];
}

static void flip_bit(struct instruction *instruction) {
    instruction->bytes[below(instruction->size)] ^= 1 << below(8);
    instruction->is_branch = false;
}

// Makes a near miss of an idiom. `twin` is the same idiom with other choices.
static void spoil(struct piece *piece, const struct piece *twin) {
    uint32_t index = below(piece->count);
    struct instruction *victim = &piece->at[index], original = *victim;
    size_t rest = (piece->count - index) * sizeof *victim;
    switch (below(6)) {
    case 0:
        memmove(victim, victim + 1, rest - sizeof *victim);
        piece->count--;
        break;
    case 1:
        memmove(victim + 1, victim, rest);
        piece->count++;
        *victim = draw_instruction();
        break;
    case 2: {
        struct instruction *other = &piece->at[below(piece->count)];
        *victim = *other;
        *other = original;
        break;
    }
    case 3:
        *victim = twin->at[index % twin->count];
        break;
    default:
        flip_bit(victim);
    }
}

static void draw_piece(struct piece *piece) {
    piece->count = 0;
    if (one_in(2)) {
        append(piece, draw_instruction());
        return;
    }
    void (*idiom)(struct piece *) = idioms[below(idiom_count)];
    idiom(piece);
    if (!one_in(4)) {
        struct piece twin = {0};
        idiom(&twin);
        spoil(piece, &twin);
    }
}

// Anywhere, so also inside a guard, or between an adjustment and its probe.
static void insert_piece(void) {
    struct piece piece;
    draw_piece(&piece);
    struct listing changed = kept;
    uint32_t index = below(changed.count + 1);
    struct instruction *gap = &changed.at[index];
    memmove(gap + piece.count, gap, (changed.count - index) * sizeof *gap);
    memcpy(gap, piece.at, piece.count * sizeof *gap);
    changed.count += piece.count;
    keep_if_accepted(&changed);
}

static int64_t draw_distance(uint32_t offset) {
    int64_t here = (int64_t)draft.address + offset;
    if (one_in(2))
        return (int64_t)below(64) - 40; // mostly a short loop
    if (one_in(2))
        return (int64_t)below(draft.size) - offset;
    int64_t boundary =
        ANY(0, EDGE_SIZE, draft.address + page_size_of(&draft), HEAP_END, SLOT_SIZE, here);
    return boundary - here + awkward_number(31);
}

static void aim_branches(void) {
    for (uint32_t index = 0, offset = 0; index < kept.count; offset += kept.at[index++].size) {
        for (int attempt = 0; kept.at[index].is_branch && attempt < AIMS; attempt++) {
            struct listing changed = kept;
            aim(&changed.at[index], draw_distance(offset));
            if (keep_if_accepted(&changed))
                break;
        }
    }
}

static void generate(void) {
    choose_place();
    draft.is_stores_only = one_in(4);
    allowed_state = one_in(2) ? UINT32_MAX : random_word() >> 32;
    kept.count = 0;
    for (int i = 0; i < INSERTIONS && kept.count < LENGTH; i++)
        insert_piece();
    CHECK(kept.count > 0);
    aim_branches();
    for (int i = 0; i < BIT_FLIPS; i++) {
        struct listing changed = kept;
        flip_bit(&changed.at[below(changed.count)]);
        keep_if_accepted(&changed);
    }
    assemble(&kept);
}

int main(int count, char **arguments) {
    CHECK(count == 3);
    uint64_t seed = strtoull(arguments[1], NULL, 0), programs = strtoull(arguments[2], NULL, 0);
    choose_place();
    learn_vocabulary();
    for (uint64_t number = 0; number < programs; number++) {
        reseed(seed, number);
        generate();
        CHECK(fwrite(&draft, sizeof draft, 1, stdout) == 1);
    }
    return fflush(stdout) != 0;
}
