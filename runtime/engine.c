#include "engine.h"

#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <unistd.h>

#include "arch.h"
#include "debugging.h"
#include "error.h"
#include "host_signals.h"
#include "layout.h"
#include "random.h"
#include "thread.h"

enum {
    MAX_BATCH_SLOTS = 256,
    RESERVATION_FLAGS = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
    MIN_ADDRESS_BITS = 39,
    BALLAST_PAGES = 9,
};

struct batch {
    struct batch *next;
    uint8_t *start; // of the edge before its first slot
    size_t size;
};

struct lfi_engine {
    atomic_size_t references;
    atomic_bool allows_stores_only;
    atomic_bool defers_sharing;
    pthread_mutex_t lock; // guards all that follows
    struct batch *batches;
    uintptr_t next_address; // where to try the next batch's first slot
    size_t slot_count;
    uint8_t **free_slots; // has room for slot_count
    size_t free_count;
    size_t unwiped_count; // of those that have no hole
    uint8_t *ballast;
};

// Somewhere low in the address space, whose size on ARM64 depends on how the kernel was built. The
// first stack lies at its top. With 47 bits there are 4,096 choices, from 1 TiB up.
static uintptr_t first_slot_address(uint32_t choice) {
    uint64_t stack = getauxval(AT_RANDOM) | UINT64_C(1) << (MIN_ADDRESS_BITS - 1);
    uint64_t slots = (UINT64_C(1) << (64 - __builtin_clzll(stack))) / SLOT_SIZE;
    return (slots / 128 + choice % (slots / 8)) * SLOT_SIZE;
}

lfi_error *lfi_engine_new(lfi_engine **result) {
    enum { QUERY_PERSONALITY = 0xffffffff };
    int persona = personality(QUERY_PERSONALITY);
    if (persona != -1 && (persona & READ_IMPLIES_EXEC))
        return error_new(LFI_ERROR_HOST, "this process has the READ_IMPLIES_EXEC personality, "
                                         "which would let a guest run its data");
    // A guest can learn its slot's base, so that must say nothing of where the host's code is.
    uint32_t choice;
    lfi_error *error = random_fill(&choice, sizeof choice);
    if (!error)
        error = arch_set_up();
    if (!error)
        error = host_signals_install();
    if (!error)
        error = threads_set_up();
    if (error)
        return error;
    lfi_engine *engine = malloc(sizeof *engine);
    if (!engine)
        return error_out_of_memory();
    *engine = (lfi_engine){
        .references = 1,
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .next_address = first_slot_address(choice),
    };
    *result = engine;
    return NULL;
}

// A process that is out of mappings cannot even replace many with one. So the engine holds a few,
// and lets them go when it has to wipe a slot.
static void take_ballast(lfi_engine *engine) {
    size_t page = getpagesize();
    uint8_t *ballast = mmap(NULL, BALLAST_PAGES * page, PROT_NONE, RESERVATION_FLAGS, -1, 0);
    engine->ballast = ballast == MAP_FAILED ? NULL : ballast;
    for (size_t i = 1; engine->ballast && i < BALLAST_PAGES; i += 2)
        mprotect(ballast + i * page, page, PROT_READ);
}

static void drop_ballast(lfi_engine *engine) {
    if (engine->ballast)
        munmap(engine->ballast, BALLAST_PAGES * (size_t)getpagesize());
}

void lfi_engine_allow_stores_only(lfi_engine *engine) {
    engine->allows_stores_only = true;
}

bool engine_allows_stores_only(const lfi_engine *engine) {
    return engine->allows_stores_only;
}

void lfi_engine_defer_sharing(lfi_engine *engine) {
    engine->defers_sharing = true;
}

bool engine_defers_sharing(const lfi_engine *engine) {
    return engine->defers_sharing;
}

void engine_retain(lfi_engine *engine) {
    engine->references++;
}

void lfi_engine_free(lfi_engine *engine) {
    if (!engine || --engine->references > 0)
        return;
    // A slot that could not be wiped may have a hole, with something of the host's in it by now.
    bool all_intact = engine->free_count + engine->unwiped_count == engine->slot_count;
    for (struct batch *batch = engine->batches, *next; batch; batch = next) {
        next = batch->next;
        if (all_intact)
            munmap(batch->start, batch->size);
        free(batch);
    }
    drop_ballast(engine);
    free((void *)engine->free_slots);
    free(engine);
}

// Reserves `size` bytes that start one edge before a slot boundary. Asking for an aligned address
// outright needs no spare address space, which matters under `ulimit -v`. The kernel's own choice
// is the last resort, because it lies beside the host's libraries.
static uint8_t *reserve(uintptr_t first_slot, size_t size) {
    uint8_t *start;
    do {
        void *wanted = (void *)(first_slot - EDGE_SIZE); // NOLINT(performance-no-int-to-ptr)
        start = mmap(wanted, size, PROT_NONE, RESERVATION_FLAGS | MAP_FIXED_NOREPLACE, -1, 0);
        if (start == wanted)
            return start;
        first_slot += align_up(size, SLOT_SIZE);
    } while (start == MAP_FAILED && errno == EEXIST);
    if (start != MAP_FAILED) // an emulator may take the address as a mere hint
        munmap(start, size);

    start = mmap(NULL, size + SLOT_SIZE, PROT_NONE, RESERVATION_FLAGS, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    size_t excess = -((uintptr_t)start + EDGE_SIZE) % SLOT_SIZE;
    if (excess)
        munmap(start, excess);
    munmap(start + excess + size, SLOT_SIZE - excess);
    return start + excess;
}

static uint64_t address_space_in_use(void) {
    char pages[32] = "";
    FILE *statistics = fopen("/proc/self/statm", "re");
    if (statistics) {
        if (!fgets(pages, sizeof pages, statistics))
            pages[0] = '\0';
        fclose(statistics);
    }
    return strtoull(pages, NULL, 10) * getpagesize();
}

static lfi_error *explain_failed_reservation(void) {
    const uint64_t working_room = 16 * MIB;
    uint64_t needed = align_up(address_space_in_use() + SLOT_SIZE + working_room, working_room);
    struct rlimit limit;
    if (getrlimit(RLIMIT_AS, &limit) == 0 && limit.rlim_cur < needed)
        return error_new(LFI_ERROR_HOST,
                         "a sandbox reserves 4 GiB of address space (not memory), so this process "
                         "needs `ulimit -v %" PRIu64 "` or more, but the limit is %" PRIu64,
                         needed / KIB, (uint64_t)limit.rlim_cur / KIB);
    errno = ENOMEM;
    if (is_out_of_mappings())
        return error_from_mapping("reserve 4 GiB for another sandbox");
    return error_new(
        LFI_ERROR_HOST,
        "cannot reserve 4 GiB for another sandbox: the process is out of address space");
}

// A core dump of the host would otherwise walk 4 GiB for each slot.
static void keep_out_of_core_dumps(uint8_t *start, size_t size) {
    madvise(start, size, MADV_DONTDUMP);
}

// Linux merges neighbouring mappings only if they share an anon_vma, which each gets when first
// written. Writing one page and merging the rest with it gives the whole batch the same one, and a
// wiped slot gets it back from its edges. Then a slot's mappings merge as its regions do, and
// bounding the regions bounds the mappings.
//
// Many kernels, 6.12 among them, merge the two only if the mapping that changes is the one with no
// anon_vma. Hence the detour through PROT_READ, which unlike PROT_WRITE counts against no limit.
static bool share_one_anon_vma(uint8_t *start, size_t size, uint8_t *page) {
    if (mprotect(page, getpagesize(), PROT_READ | PROT_WRITE) != 0)
        return false;
    *(volatile uint8_t *)page = 0;
    return mprotect(page, getpagesize(), PROT_READ) == 0 && mprotect(start, size, PROT_READ) == 0 &&
           mprotect(start, size, PROT_NONE) == 0;
}

void *engine_reserve_piece(size_t size) {
    uint8_t *start = mmap(NULL, size, PROT_NONE, RESERVATION_FLAGS, -1, 0);
    if (start == MAP_FAILED)
        return start;
    keep_out_of_core_dumps(start, size);
    if (share_one_anon_vma(start, size, start))
        return start;
    munmap(start, size);
    return MAP_FAILED;
}

static bool make_room_for_slots(lfi_engine *engine, size_t count) {
    uint8_t **slots = (uint8_t **)reallocarray((void *)engine->free_slots,
                                               engine->slot_count + count, sizeof *slots);
    if (slots)
        engine->free_slots = slots;
    return slots;
}

// Takes over a reservation that holds `count` slots from `first`, or else gives it back.
static bool adopt(lfi_engine *engine, uint8_t *start, size_t size, uint8_t *first, size_t count) {
    keep_out_of_core_dumps(start, size);
    struct batch *batch = malloc(sizeof *batch);
    uint8_t *page = start + 2 * EDGE_SIZE; // where a program will need page tables anyway
    if (!batch || !make_room_for_slots(engine, count) || !share_one_anon_vma(start, size, page)) {
        free(batch);
        munmap(start, size);
        return false;
    }
    *batch = (struct batch){engine->batches, start, size};
    engine->batches = batch;
    engine->slot_count += count;
    while (count-- > 0)
        engine->free_slots[engine->free_count++] = first + count * SLOT_SIZE;
    return true;
}

// Each batch doubles the number of slots, up to a point, and shrinks until it fits.
static bool add_batch(lfi_engine *engine) {
    size_t count = engine->slot_count ? engine->slot_count : 1;
    if (count > MAX_BATCH_SLOTS)
        count = MAX_BATCH_SLOTS;
    if (engine->slot_count > 0 && !engine->ballast) // a lone sandbox starts sooner without
        take_ballast(engine);

    for (; count > 0; count /= 2) {
        size_t size = count * SLOT_SIZE + 2 * EDGE_SIZE;
        uint8_t *start = reserve(engine->next_address, size);
        if (!start)
            continue;
        engine->next_address = align_up((uintptr_t)start + size, SLOT_SIZE);
        return adopt(engine, start, size, start + EDGE_SIZE, count);
    }
    return false;
}

// The kernel supplies part of this slot's guards. It maps nothing below vm.mmap_min_addr, and the
// 2 MiB before zero are its own. The reservation starts at the first page that it allows.
// NOLINTBEGIN(performance-no-int-to-ptr)
lfi_error *lfi_engine_reserve_slot_zero(lfi_engine *engine) {
    const size_t page = getpagesize(), end = DEBUGGER_RECORD_ADDRESS + page;
    uintptr_t lowest = 0;
    uint8_t *start;
    while ((start = mmap((void *)lowest, end - lowest, PROT_NONE,
                         RESERVATION_FLAGS | MAP_FIXED_NOREPLACE, -1, 0)) == MAP_FAILED &&
           (errno == EPERM || errno == EACCES) && lowest < EDGE_SIZE)
        lowest += page;
    if (start != (void *)lowest) {
        if (start == MAP_FAILED && errno == ENOMEM)
            return explain_failed_reservation();
        if (start != MAP_FAILED)
            munmap(start, end - lowest);
        return error_new(LFI_ERROR_HOST, "cannot reserve the slot at address zero: something lies "
                                         "in the first 4 GiB, or vm.mmap_min_addr is over 2 MiB");
    }
    pthread_mutex_lock(&engine->lock);
    bool is_adopted = adopt(engine, start, end - lowest, NULL, 1);
    pthread_mutex_unlock(&engine->lock);
    return is_adopted ? NULL : error_out_of_memory();
}
// NOLINTEND(performance-no-int-to-ptr)

lfi_error *engine_take_slot(lfi_engine *engine, uint8_t **base) {
    pthread_mutex_lock(&engine->lock);
    bool has_slot = engine->free_count > 0 || add_batch(engine);
    if (has_slot)
        *base = engine->free_slots[--engine->free_count];
    pthread_mutex_unlock(&engine->lock);
    return has_slot ? NULL : explain_failed_reservation();
}

// The edges stay as they are: they guard the neighbours, whatever happens here.
static bool wipe_slot(uint8_t *base) {
    if (mmap(base + EDGE_SIZE, HEAP_END - EDGE_SIZE, PROT_NONE, RESERVATION_FLAGS | MAP_FIXED, -1,
             0) == MAP_FAILED)
        return false;
    keep_out_of_core_dumps(base, SLOT_SIZE);
    return true;
}

void engine_return_slot(lfi_engine *engine, uint8_t *base) {
    bool is_wiped = wipe_slot(base);
    pthread_mutex_lock(&engine->lock);
    if (!is_wiped) {
        drop_ballast(engine);
        is_wiped = wipe_slot(base);
        engine->unwiped_count +=
            !is_wiped && has_failed_cleanly(base + EDGE_SIZE, HEAP_END - EDGE_SIZE);
        take_ballast(engine);
    }
    if (is_wiped) // or else it is never used again
        engine->free_slots[engine->free_count++] = base;
    pthread_mutex_unlock(&engine->lock);
}
