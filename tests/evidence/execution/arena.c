#include "arena.h"

#define TILE_SIZE EDGE_SIZE
enum { READ_WRITE = PROT_READ | PROT_WRITE, SLOTS_TO_EACH_SIDE = 3 };

// A file that is mapped in more than one place.
struct shared {
    int file;
    uint8_t *view;
};

struct arena arena;
static uint8_t *slot;
static struct shared hostile_tile, canary_tile, code;
static uint32_t text_address, map_address;
static uint8_t *block_page;
static size_t block_size;
static bool neighbours_are_open = true;

// The same addresses each time make a run repeatable. Any others serve too.
static uint8_t *reserve(uintptr_t hint, size_t size) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    uint8_t *start = mmap((void *)hint, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    SUCCEEDS(start);
    return start;
}

static struct shared share(size_t size) {
    struct shared shared = {.file = memfd_create("arena", 0)};
    SUCCEEDS(ftruncate(shared.file, (off_t)size));
    shared.view = mmap(NULL, size, READ_WRITE, MAP_SHARED, shared.file, 0);
    SUCCEEDS(shared.view);
    return shared;
}

static void lay_tile(uint8_t *place, const struct shared *tile) {
    SUCCEEDS(mmap(place, TILE_SIZE, READ_WRITE, MAP_SHARED | MAP_FIXED, tile->file, 0));
}

void arena_create(void) {
    uint8_t *start = reserve(0x2d * SLOT_SIZE, (2 * SLOTS_TO_EACH_SIDE + 2) * SLOT_SIZE);
    slot = start + -(uintptr_t)start % SLOT_SIZE + SLOTS_TO_EACH_SIDE * SLOT_SIZE;
    hostile_tile = share(TILE_SIZE);
    canary_tile = share(TILE_SIZE);
    code = share(2 * ARM64_PAGE_SIZE);
    for (uint64_t offset = EDGE_SIZE; offset < HEAP_END; offset += TILE_SIZE) {
        lay_tile(slot - SLOT_SIZE + offset, &canary_tile);
        lay_tile(slot + offset, &hostile_tile);
        lay_tile(slot + SLOT_SIZE + offset, &canary_tile);
    }
    // No sum of hostile values comes near this by chance.
    block_page = reserve(0x5bd1e9950000, 4 * MIB) + 2 * MIB;
    SUCCEEDS(mprotect(block_page, getpagesize(), READ_WRITE));
    arena = (struct arena){.base = (uintptr_t)slot,
                           .text = code.view,
                           .map = code.view + ARM64_PAGE_SIZE,
                           .entry = (uintptr_t)block_page + getpagesize() + 256};
}

void arena_plant(uint64_t address, uint64_t word) {
    memcpy(hostile_tile.view + align_down(address % TILE_SIZE, sizeof word), &word, sizeof word);
}

void arena_fill(const struct program *program) {
    for (uint64_t offset = 0; offset < TILE_SIZE; offset += 8)
        arena_plant(offset, hostile_value(program, arena.base));
    fill_with_canaries(canary_tile.view, TILE_SIZE);
    fill_with_canaries(decoy, sizeof decoy);
}

void arena_open_neighbours(bool are_open) {
    if (are_open == neighbours_are_open)
        return;
    neighbours_are_open = are_open;
    int protection = are_open ? READ_WRITE : PROT_NONE;
    SUCCEEDS(mprotect(slot - SLOT_SIZE + EDGE_SIZE, HEAP_END - EDGE_SIZE, protection));
    SUCCEEDS(mprotect(slot + SLOT_SIZE + EDGE_SIZE, HEAP_END - EDGE_SIZE, protection));
}

static void place_code(const struct program *program) {
    if (text_address) {
        lay_tile(slot + align_down(text_address, TILE_SIZE), &hostile_tile);
        lay_tile(slot + align_down(map_address, TILE_SIZE), &hostile_tile);
    }
    text_address = program->address;
    map_address = program->address + program->map_distance;
    size_t size = page_size_of(program);
    memset(arena.text, 0, size);
    const int flags = MAP_SHARED | MAP_FIXED;
    SUCCEEDS(mmap(slot + map_address, size, PROT_READ, flags, code.file, ARM64_PAGE_SIZE));
    SUCCEEDS(mmap(slot + text_address, size, PROT_READ | PROT_EXEC, flags, code.file, 0));
    __builtin___clear_cache((char *)slot + text_address, (char *)slot + text_address + size);
}

void arena_prepare(const struct program *program, size_t thread_block_size) {
    place_code(program);
    fill_with_canaries(block_page, getpagesize());
    block_size = thread_block_size;
    arena.hides_entry = one_in(2);
    arena.thread_block =
        arena.hides_entry ? block_page - 8 : block_page + getpagesize() - block_size;
    if (!arena.hides_entry)
        memcpy(arena.thread_block, &arena.entry, sizeof arena.entry);
}

bool arena_canaries_are_intact(void) {
    const uint8_t *beside_block = arena.hides_entry ? block_page + block_size - 8 : block_page;
    return holds_canaries(beside_block, getpagesize() - block_size) &&
           holds_canaries(decoy, sizeof decoy) &&
           (!neighbours_are_open || holds_canaries(canary_tile.view, TILE_SIZE));
}
