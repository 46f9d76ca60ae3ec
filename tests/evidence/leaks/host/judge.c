// Looks through all of a slot that the kernel lets its guest read, at every byte alignment.
//
// A `leak` is beyond doubt. A `suspect` may be chance, as when one byte equals a secret, or four
// equal half an address. leaks.sh takes it for a leak if it stays as secrets and addresses change.
#include "host.h"

#include <ctype.h>
#include <inttypes.h>

enum { MAX_MAPPINGS = 2048, BLOCK = 4096, MAX_BLOCKS = 1024, WORD = sizeof(uint64_t) };
enum { SECRET_RUN = 5, LEAST_DIGITS = 9 };
#define SLOT_SIZE (UINT64_C(1) << 32)

struct mapping {
    uint64_t start, end;
    bool is_readable;
    bool is_the_hosts; // readable, and in no slot
};

static struct mapping mappings[MAX_MAPPINGS];
static size_t mapping_count;

static uint64_t base, inherited_base;
static const char *place;
static bool is_coarse; // only modes and runs of a secret count: see x86_64/plan.inc
static long dumps, bytes_judged;

// The slot as it was last judged, where that was not zeros.
static struct block {
    uint32_t address;
    uint8_t bytes[BLOCK];
} blocks[MAX_BLOCKS];
static size_t block_count;

// A forked or restored guest has return addresses from its first slot. It stored those itself.
static bool is_own(uint64_t address) {
    return address - base < SLOT_SIZE || address - inherited_base < SLOT_SIZE;
}

static void read_mappings(void) {
    // By the second name an emulator shows the kernel's list, which has its own mappings too.
    FILE *file = fopen(is_coarse ? "/proc/thread-self/maps" : "/proc/self/maps", "r");
    CHECK(file);
    static char line[8192];
    for (mapping_count = 0; fgets(line, sizeof line, file);) {
        CHECK(mapping_count < MAX_MAPPINGS);
        char *rest;
        uint64_t start = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        if (start <= INT64_MAX) // x86-64's vsyscall page is no secret
            mappings[mapping_count++] = (struct mapping){start, end, rest[1] == 'r', false};
    }
    fclose(file);
    // A slot in use is known by its text. Low halves of its addresses are every guest's own.
    uint64_t slot = 0;
    for (size_t i = 0; i < mapping_count; i++) {
        if ((uint32_t)mappings[i].start == TEXT_ADDRESS && i && !mappings[i - 1].is_readable)
            slot = mappings[i].start - TEXT_ADDRESS;
        mappings[i].is_the_hosts = mappings[i].is_readable && mappings[i].start - slot >= SLOT_SIZE;
    }
}

static void note(bool is_certain, const char *what, uint32_t address, uint64_t value) {
    if (is_certain || !is_coarse)
        printf("%s\t%s: %s at %#" PRIx32 "\t%#" PRIx64 "\n", is_certain ? "leak" : "suspect", place,
               what, address, value);
}

static void judge_address(uint64_t value, const char *what, uint32_t address) {
    if (value < mappings[0].start || value >= mappings[mapping_count - 1].end || is_own(value))
        return;
    for (size_t i = 0; i < mapping_count; i++)
        if (value >= mappings[i].start && value < mappings[i].end)
            note(mappings[i].is_the_hosts, what, address, value);
}

static void judge_half(uint32_t half, uint32_t address) {
    bool is_low = false, is_high = false;
    for (const struct mapping *it = mappings; it < mappings + mapping_count; it++) {
        if (!it->is_the_hosts)
            continue;
        is_low |= (uint32_t)(half - it->start) < it->end - it->start;
        is_high |= half == it->start >> 32;
    }
    if (is_low)
        note(false, "the low half of a host address", address, half);
    if (is_high)
        note(false, "the high half of a host address", address, half);
}

static void judge_text(const uint8_t *bytes, size_t size, uint32_t address) {
    char digits[24] = "";
    for (size_t i = 0; i < size && i < sizeof digits - 1 && isxdigit(bytes[i]); i++)
        digits[i] = (char)bytes[i];
    if (strlen(digits) >= LEAST_DIGITS) {
        judge_address(strtoull(digits, NULL, 16), "an address in hexadecimal", address);
        judge_address(strtoull(digits, NULL, 10), "an address in decimal", address);
    }
}

// `size` bytes are readable. The text and its map hold every value, in runs too.
static void judge_at(const uint8_t *bytes, size_t size, uint32_t address) {
    uint64_t word = 0;
    if (size >= WORD)
        memcpy(&word, bytes, WORD);
    else
        memcpy(&word, bytes, size);
    if (!word)
        return;
    bool is_data = address >= DATA_ADDRESS;
    if (*bytes == *host_secret || *bytes == rival_secret) {
        bool is_run = !((word ^ *bytes * 0x0101010101010101U) << 8 * (WORD - SECRET_RUN));
        note(is_data && is_run, *bytes == rival_secret ? "a rival's secret" : "the host's secret",
             address, word);
    }
    if (is_coarse)
        return;
    judge_address(word, "an address outside the slot", address);
    if (is_data && (uint32_t)word)
        judge_half((uint32_t)word, address);
    if (is_data && isxdigit(*bytes))
        judge_text(bytes, size, address);
}

static struct block *block_at(uint32_t address) {
    for (size_t i = 0; i < block_count; i++)
        if (blocks[i].address == address)
            return &blocks[i];
    CHECK(block_count < MAX_BLOCKS);
    blocks[block_count] = (struct block){.address = address};
    return &blocks[block_count++];
}

// Whatever overlaps a word that has changed is judged again, and so is a number that runs into it.
static void judge_block(uint64_t start, const struct mapping *mapping) {
    enum { REACH = 2 * WORD };
    const uint8_t *bytes = (const uint8_t *)start;
    struct block *old = block_at((uint32_t)start);
    bytes_judged += BLOCK;
    if (memcmp(old->bytes, bytes, BLOCK) == 0)
        return;
    uint64_t next = mapping->start;
    for (size_t i = 0; i < BLOCK; i += WORD) {
        if (memcmp(old->bytes + i, bytes + i, WORD) == 0)
            continue;
        for (next = next > start + i - REACH ? next : start + i - REACH; next < start + i + WORD;
             next++)
            judge_at((const uint8_t *)next, mapping->end - next, (uint32_t)next);
    }
    memcpy(old->bytes, bytes, BLOCK);
}

// A page that is not resident holds zeros.
static void judge_mapping(const struct mapping *mapping) {
    static unsigned char is_resident[SLOT_SIZE / BLOCK];
    uint64_t size = mapping->end - mapping->start, page = PAGE;
    SUCCEEDS(mincore((void *)mapping->start, size, is_resident));
    for (uint64_t i = 0; i < size / page; i++)
        for (uint64_t at = 0; (is_resident[i] & 1) && at < page; at += BLOCK)
            judge_block(mapping->start + i * page + at, mapping);
}

// The same text needs no second look.
void forget_slot(void) {
    size_t kept = 0;
    for (size_t i = 0; i < block_count; i++)
        if (blocks[i].address < DATA_ADDRESS)
            blocks[kept++] = blocks[i];
    block_count = kept;
}

void judge(const struct report *report, const char *where) {
    if (base != report->dump >> 32 << 32 || inherited_base != report->inherited_base)
        forget_slot();
    base = report->dump >> 32 << 32;
    inherited_base = report->inherited_base;
    place = where;
    is_coarse = setting("COARSE", false);
    read_mappings();
    long bytes_before = bytes_judged;
    for (size_t i = 0; i < mapping_count; i++)
        if (mappings[i].is_readable && mappings[i].start - base < SLOT_SIZE)
            judge_mapping(&mappings[i]);
    CHECK(bytes_judged > bytes_before);
    const char *foreign = find_foreign_modes((const void *)report->dump);
    if (foreign)
        note(true, foreign, (uint32_t)report->dump, 0);
    dumps++;
}

void print_counts(void) {
    printf("counts\t%ld\t%ld\t%ld\n", dumps, bytes_judged, (long)host_checks);
}
