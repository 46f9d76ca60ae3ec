// Sandboxes change their memory at random, and are then reset, replaced or snapshotted. A model
// says what each page should hold. SEED and GENERATIONS come from the environment.
//
// The runtime learns which pages a slot's guests write. So the changes come in seasons: a few pages
// for a long time, many scattered ones, large ranges, or changes to the mappings themselves.
#include "cases.h"

#include <sys/uio.h>

enum {
    CELLS = 3,
    MOST_PAGES = 2048,
    MOST_ORIGINS = 6,
    TENANTS = 3,
    REFERENCES = 3,
    HOT_PAGES = 12
};
enum { UNMAPPED = -1, FILE_CELL = 0x1122334455 };

// A page is zero but for its cells: the first word, the middle one, and the last.
struct page {
    int protection;
    long cells[CELLS];
};
struct model {
    struct page pages[MOST_PAGES];
};

enum { DATA, BSS, STACK, HEAP, FAR, REGIONS };
static struct region {
    long address, first, count;
} regions[REGIONS];
static long page_count;

static struct origin {
    lfi_snapshot *snapshot; // NULL for the module
    struct model model;
    lfi_sandbox *references[REFERENCES]; // never changed
} origins[MOST_ORIGINS];
static long origin_count;

static struct tenant {
    lfi_sandbox *sandbox;
    struct origin *origin;
    struct model model;
} tenants[TENANTS];

static uint64_t state;
static long seed, generation, hot[HOT_PAGES];
static long last_changed[MOST_PAGES]; // by any tenant, plus one

static long below(long limit) {
    return random_below(&state, limit);
}

static const struct region *region_of(long index) {
    const struct region *region = regions;
    while (index >= region->first + region->count)
        region++;
    return region;
}

static long cell_offset(long cell) {
    return cell * (PAGE / 2) - (cell == CELLS - 1 ? 8 : 0);
}

static long page_address(long index) {
    return region_of(index)->address + (index - region_of(index)->first) * PAGE;
}

static void say_where(void) {
    if (generation >= 0)
        fprintf(stderr, "in generation %ld of SEED=%ld\n", generation, seed);
}

static lfi_sandbox *create(const struct origin *origin) {
    lfi_sandbox *sandbox = origin->snapshot ? instance_of(origin->snapshot) : fresh();
    if (!origin->snapshot)
        OK(lfi_sandbox_grant(sandbox, ".", "/", LFI_READ_ONLY));
    CALL(sandbox, add, 0, 0); // which starts or reseeds it
    return sandbox;
}

// Checks

static void check_page(struct tenant *tenant, long index) {
    static long actual[65536 / 8], expected[65536 / 8];
    const struct page *page = &tenant->model.pages[index];
    lfi_ptr address = AT(page_address(index));
    lfi_error *error = lfi_sandbox_read(tenant->sandbox, actual, address, PAGE);
    if (page->protection != RW)
        REFUSED(lfi_sandbox_write(tenant->sandbox, address, "", 1), POINTER);
    if (page->protection < PROT_READ) {
        REFUSED(error, POINTER);
        return;
    }
    OK(error);
    for (long cell = 0; cell < CELLS; cell++)
        expected[cell_offset(cell) / 8] = page->cells[cell];
    if (memcmp(actual, expected, PAGE) == 0)
        return;
    fprintf(stderr, "page %#lx, in region %td\n", address.bits, region_of(index) - regions);
    for (long i = 0; i < PAGE / 8; i++)
        EQUAL(actual[i], expected[i]);
}

// To read every page each time would be slow, and would leave none untouched.
static void check_pages(struct tenant *tenant, long generations_back) {
    for (long index = 0; index < page_count; index++)
        if (last_changed[index] > generation - generations_back)
            check_page(tenant, index);
}

// Everything up to the heap's end is as in a new instance, but for words that are random there too.
static void compare_with_references(struct tenant *tenant) {
    static long words[1 + REFERENCES][65536 / 8];
    if (!tenant->origin->snapshot) { // The guest notes when it started, so one must start later.
        lfi_sandbox_free(tenant->origin->references[1]);
        tenant->origin->references[1] = create(tenant->origin);
    }
    for (long address = TEXT; address < regions[HEAP].address; address += PAGE) {
        lfi_error_kind kind =
            kind_of(lfi_sandbox_read(tenant->sandbox, words[REFERENCES], AT(address), PAGE));
        EQUAL(kind_of(lfi_sandbox_read(tenant->origin->references[0], words[0], AT(address), PAGE)),
              kind);
        if (kind || memcmp(words[0], words[REFERENCES], PAGE) == 0)
            continue;
        for (int i = 1; i < REFERENCES; i++)
            OK(lfi_sandbox_read(tenant->origin->references[i], words[i], AT(address), PAGE));
        for (long i = 0; i < PAGE / 8; i++)
            if (words[0][i] == words[1][i] && words[0][i] == words[2][i] &&
                words[0][i] != words[REFERENCES][i]) {
                fprintf(stderr, "at %#lx\n", address + 8 * i);
                EQUAL(words[REFERENCES][i], words[0][i]);
            }
    }
}

// Changes

// Pages stay counted as changed, for check_pages, whether or not the change succeeds.
static struct page *pages_at(struct tenant *tenant, long first, long count) {
    for (long i = 0; i < count; i++)
        last_changed[first + i] = generation + 1;
    return &tenant->model.pages[first];
}

// Shortens a range so that it stays in one region.
static long fitted(long first, long count) {
    long room = region_of(first)->first + region_of(first)->count - first;
    return count < room ? count : room;
}

static long argument_area(struct tenant *tenant, const void *bytes, size_t size) {
    long address = address_of("bss_pages");
    OK(lfi_sandbox_write(tenant->sandbox, AT(address), bytes, size));
    return address;
}

HOST_FUNCTION(stores) {
    store_word(sandbox, lfi_to_int64(arguments[0]), (long)data);
    return NULL;
}

// By each party that can write to a guest's memory. Gives the cell's new value.
static long write_somehow(struct tenant *tenant, long address, long old) {
    lfi_sandbox *sandbox = tenant->sandbox;
    long value = (long)next_random(&state), pointer;
    void *borrowed;
    switch (below(12)) {
    case 0:
        store_word(sandbox, address, value);
        return value;
    case 1:
        OK(lfi_sandbox_borrow(sandbox, AT(address), 8, LFI_READ_WRITE, &borrowed));
        return *(long *)borrowed = value;
    case 2:
        pointer = callback(sandbox, stores, (void *)value);
        CALL(sandbox, apply, pointer, address);
        OK(lfi_sandbox_free_callback(sandbox, AT(pointer)));
        return value;
    case 3:
        OK(lfi_sandbox_set_input(sandbox, &value, 8));
        EQUAL(SYSTEM(sandbox, read, 0, address, 8), 8);
        return value;
    case 4:
    case 5: {
        int ends[2];
        CHECK(pipe(ends) == 0 && write(ends[1], &value, 8) == 8);
        OK(lfi_sandbox_set_stream(sandbox, 0, ends[0]));
        struct iovec halves[] = {{(void *)address, 4}, {(char *)address + 4, 4}};
        EQUAL(below(2) ? SYSTEM(sandbox, read, 0, address, 8)
                       : SYSTEM(sandbox, readv, 0, argument_area(tenant, halves, sizeof halves), 2),
              8);
        EQUAL(SYSTEM(sandbox, close, 0), 0);
        CHECK(close(ends[0]) == 0 && close(ends[1]) == 0);
        return value;
    }
    case 6:
        EQUAL(SYSTEM(sandbox, getrandom, address, 8), 8);
        return load_word(sandbox, address);
    case 7:
        EQUAL(SYSTEM(sandbox, getcwd, address, 8), 2);
        return (old & ~0xffffL) | '/';
    default:
        CALL(sandbox, poke, address, value);
        return value;
    }
}

static void write_cell(struct tenant *tenant, long index) {
    struct page *page = pages_at(tenant, index, 1);
    long cell = below(CELLS), address = page_address(index) + cell_offset(cell);
    if (page->protection == RW)
        page->cells[cell] = write_somehow(tenant, address, page->cells[cell]);
    else
        EQUAL(SYSTEM(tenant->sandbox, getrandom, address, 8), -EFAULT);
}

// One store, half on each of two pages.
static void write_across(struct tenant *tenant, long index) {
    struct page *pages = pages_at(tenant, index, fitted(index, 2));
    if (fitted(index, 2) < 2 || pages[0].protection != RW || pages[1].protection != RW)
        return;
    long address = page_address(index + 1) - 4;
    if (below(2))
        CALL(tenant->sandbox, poke, address, -1);
    else
        store_word(tenant->sandbox, address, -1);
    pages[0].cells[CELLS - 1] |= (long)0xffffffff00000000;
    pages[1].cells[0] |= 0xffffffff;
}

static void write_many(struct tenant *tenant, long first, long count, long stride) {
    count = fitted(first, count);
    struct page *pages = pages_at(tenant, first, count);
    long value = (long)next_random(&state), written = 0;
    for (long i = 0; i < count && pages[i].protection == RW; i += stride, written++)
        pages[i].cells[0] = value;
    CALL(tenant->sandbox, poke_each, page_address(first), stride * PAGE, written, value);
}

static void map_file(struct tenant *tenant, long address, long size, int protection) {
    long file =
        SYSTEM(tenant->sandbox, openat, AT_FDCWD, argument_area(tenant, "cell", 5), O_RDONLY);
    EQUAL(SYSTEM(tenant->sandbox, mmap, address, size, protection, MAP_PRIVATE | MAP_FIXED, file),
          address);
    EQUAL(SYSTEM(tenant->sandbox, close, file), 0);
}

static void change_mappings(struct tenant *tenant, long first, long count) {
    enum { MAP, MAP_A_FILE, UNMAP, UNMAP_THEN_MAP, PROTECT, DISCARD, FREE, KINDS };
    static const int protections[] = {RW, RW, RW, PROT_READ, PROT_NONE};
    lfi_sandbox *sandbox = tenant->sandbox;
    count = fitted(first, count);
    struct page *pages = pages_at(tenant, first, count);
    long address = page_address(first), size = count * PAGE, kind = below(KINDS);
    int protection = PICK(&state, protections);
    if (region_of(first) == &regions[DATA]) {
        EQUAL(SYSTEM(sandbox, munmap, address, size), -EPERM);
        EQUAL(SYSTEM(sandbox, madvise, address, size, MADV_DONTNEED), -EPERM);
        return;
    }
    long refusal = 0;
    for (long i = 0; i < count; i++)
        if (kind >= PROTECT && pages[i].protection == UNMAPPED)
            refusal = -ENOMEM;

    if (kind == UNMAP || kind == UNMAP_THEN_MAP)
        EQUAL(SYSTEM(sandbox, munmap, address, size), 0);
    if (kind == MAP || kind == UNMAP_THEN_MAP)
        map_at(sandbox, address, size, protection);
    if (kind == MAP_A_FILE)
        map_file(tenant, address, size, protection);
    if (kind == PROTECT)
        EQUAL(SYSTEM(sandbox, mprotect, address, size, protection), refusal);
    if (kind >= DISCARD)
        EQUAL(SYSTEM(sandbox, madvise, address, size, kind == DISCARD ? MADV_DONTNEED : MADV_FREE),
              refusal);

    for (long i = 0; i < count && !refusal; i++) {
        if (kind != PROTECT)
            memset(pages[i].cells, 0, sizeof pages[i].cells);
        if (kind <= PROTECT)
            pages[i].protection = kind == UNMAP ? UNMAPPED : protection;
    }
    if (kind == MAP_A_FILE)
        pages[0].cells[0] = FILE_CELL;
}

// The kernel's protections are those of the model too.
static void fault_if_forbidden(struct tenant *tenant, long index) {
    for (; index < page_count; index++) {
        int protection = tenant->model.pages[index].protection;
        if (protection == RW)
            continue;
        TRAPS(protection == PROT_READ || below(2)
                  ? TRY(tenant->sandbox, poke, page_address(index), 1)
                  : TRY(tenant->sandbox, peek, page_address(index)),
              MEMORY);
        return;
    }
}

// More than the runtime will keep track of. It lies outside the model.
static void write_ballast(struct tenant *tenant) {
    const long ballast = AREA + 16 * MIB, size = 80 * MIB;
    void *borrowed;
    REFUSED(lfi_sandbox_borrow(tenant->sandbox, AT(ballast), 1, LFI_READ_ONLY, &borrowed), POINTER);
    map_at(tenant->sandbox, ballast, size, RW);
    OK(lfi_sandbox_borrow(tenant->sandbox, AT(ballast), size, LFI_READ_WRITE, &borrowed));
    for (char *byte = borrowed; byte < (char *)borrowed + size; byte += 8 * MIB)
        EQUAL((*byte)++, 0);
}

enum season { STEADY, DRIFTING, SCATTERED, BULKY, REMAPPING, SEASONS };

// The small regions are chosen as often as the large.
static long any_page(void) {
    const struct region *region = &regions[below(REGIONS)];
    return region->first + below(region->count);
}

static void change(struct tenant *tenant, enum season season) {
    for (long i = below(6); i > 0; i--)
        write_cell(tenant, hot[below(HOT_PAGES)]);
    if (below(8) == 0)
        write_across(tenant, hot[below(HOT_PAGES)]);
    if (season == DRIFTING || below(20) == 0)
        write_cell(tenant, hot[below(HOT_PAGES)] = any_page());
    if (season == SCATTERED)
        write_many(tenant, regions[HEAP].first + below(200), 60 + below(120), 2);
    if (season == BULKY)
        write_many(tenant, regions[HEAP].first + below(20), (3 * MIB + below(2 * MIB)) / PAGE, 1);
    for (long i = season == REMAPPING ? below(5) : below(40) == 0; i > 0; i--) {
        long first = below(2) ? hot[below(HOT_PAGES)] : any_page();
        do { // so that a page goes through several states in one generation
            change_mappings(tenant, first, 1 + below(below(8) ? 4 : 100));
            if (below(2))
                write_cell(tenant, first);
            check_page(tenant, first);
        } while (below(4));
    }
}

// Origins and tenants

static void add_origin(lfi_snapshot *snapshot, const struct model *model) {
    struct origin *origin = &origins[origin_count++];
    origin->snapshot = snapshot;
    origin->model = *model;
    // No frame lives in this part of the stack, so a snapshot leaves it out.
    for (long i = 0; i < regions[STACK].count; i++)
        memset(origin->model.pages[regions[STACK].first + i].cells, 0, sizeof(long[CELLS]));
    EACH(reference, origin->references)
        *reference = create(origin);
}

static void renew(struct tenant *tenant, struct origin *origin) {
    if (tenant->origin == origin && below(2)) {
        OK(lfi_sandbox_reset(tenant->sandbox));
        CALL(tenant->sandbox, add, 0, 0);
    } else {
        lfi_sandbox_free(tenant->sandbox);
        tenant->sandbox = create(origin);
    }
    tenant->origin = origin;
    tenant->model = origin->model;
}

static void set_up(void) {
    int file = open("cell", O_WRONLY | O_CREAT, 0666);
    CHECK(write(file, &(long){FILE_CELL}, 8) == 8 && close(file) == 0);
    SANDBOX probe = fresh();
    long stack = CALL(probe, stack_pointer) / PAGE * PAGE;
    long heap = SYSTEM(probe, mmap, 0, 6 * MIB, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1);
    // The first 64 KiB of each array are left for other uses.
    const long starts[] = {address_of("data_pages") + 65536, address_of("bss_pages") + 65536,
                           stack - MIB, heap, AREA};
    const long sizes[] = {3 * 65536L, 7 * 65536L, MIB / 2, 6 * MIB, MIB / 2};
    static struct model model;
    for (int i = 0; i < REGIONS; i++) {
        regions[i] = (struct region){starts[i], page_count, sizes[i] / PAGE};
        for (long end = page_count + regions[i].count; page_count < end; page_count++)
            model.pages[page_count].protection = i < HEAP ? RW : UNMAPPED;
    }
    add_origin(NULL, &model);

    // The first snapshot has a large heap, partly filled.
    struct tenant *tenant = tenants;
    renew(tenant, origins);
    for (int i = HEAP; i < REGIONS; i++)
        map_at(tenant->sandbox, starts[i], sizes[i], RW);
    for (long i = 0; i < page_count; i++)
        tenant->model.pages[i].protection = RW;
    EACH(region, regions)
        write_many(tenant, region->first, region->count / 2, 1);
    add_origin(snapshot_of(tenant->sandbox), &tenant->model);
    EACH(index, hot)
        *index = any_page();
}

static void live_through(long generations) {
    enum season season = STEADY;
    struct tenant *tenant = tenants;
    struct origin *origin = &origins[1];
    for (long season_end = 0; generation < generations; generation++) {
        if (generation == season_end) {
            season = season == STEADY ? below(SEASONS) : below(2) ? STEADY : REMAPPING;
            season_end += 1 + below(season == BULKY                 ? 3
                                    : season == STEADY && !below(8) ? generations / 8
                                                                    : 20);
            tenant = below(4) ? tenant : &tenants[below(TENANTS)];
            origin = below(4) ? origin : &origins[below(origin_count)];
        }
        renew(tenant, origin);
        check_pages(tenant, below(100) ? 3 : INT32_MAX);
        if (below(200) == 0)
            compare_with_references(tenant);
        change(tenant, season);
        if (generation * MOST_ORIGINS >= generations * (origin_count - 1) &&
            origin_count < MOST_ORIGINS && origin->snapshot) {
            change(tenant, REMAPPING);
            add_origin(snapshot_of(tenant->sandbox), &tenant->model);
            change(tenant, season);
        }
        if (below(150) == 0)
            write_ballast(tenant);
        if (below(4) == 0)
            fault_if_forbidden(tenant, any_page());
        EACH(each, tenants)
            if (each->sandbox && (each == tenant || below(10) == 0))
                check_pages(each, 0);
    }
}

CASE(agree_with_the_model) {
    seed = setting("SEED", 1);
    state = seed * 0x9e3779b97f4a7c15 | 1;
    atexit(say_where);
    set_up();
    live_through(setting("GENERATIONS", 3000));
    EACH(tenant, tenants) {
        renew(tenant, tenant->origin ? tenant->origin : origins);
        check_pages(tenant, INT32_MAX);
        compare_with_references(tenant);
        lfi_sandbox_free(tenant->sandbox);
    }
    CHECK(origin_count > 2);
    EACH(origin, origins) {
        lfi_snapshot_free(origin->snapshot);
        EACH(reference, origin->references)
            lfi_sandbox_free(*reference);
    }
    generation = -1;
}
