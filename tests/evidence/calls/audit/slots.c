// Holds a slot's mappings, as the kernel lists them, to what the runtime believes.
#include "audit.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "calls/calls.h"
#include "memory/protection.h"
#include "sandbox.h"
#include "thread.h"

// The protection that the module fixes for all of `range`, or -1.
static int fixed_protection(const struct slot_layout *layout, struct page_range range) {
    for (uint32_t i = 0; i < layout->part_count; i++) {
        const struct image_part *part = &layout->parts[i];
        struct page_range pages = {part->address, (uint64_t)part->address + part->size};
        if (!part->is_zeroed && !(part->protection & PROT_WRITE) &&
            size_of(overlap_of(pages, range)))
            return part->protection;
    }
    bool is_guard =
        range.start < EDGE_SIZE || range.end > HEAP_END ||
        size_of(overlap_of(range, (struct page_range){layout->gap_start, layout->stack_bottom}));
    return is_guard ? PROT_NONE : -1;
}

static bool agrees_with_record(const struct address_space *space, struct page_range range,
                               int protection) {
    struct page_range piece;
    enum page_state state;
    while (regions_take_piece(&space->regions, &range, &piece, &state)) {
        int recorded = protection_of_state(state);
        bool awaits_write = protection_tracks_writes(space) && recorded & PROT_WRITE &&
                            !written_pages_hold(space->written, piece);
        if ((protection & ~PROT_EXEC) != (awaits_write ? PROT_READ : recorded))
            return false;
    }
    return true;
}

static const char *judge(const struct address_space *space, struct page_range range,
                         const char *letters, bool is_still) {
    int protection = (letters[0] == 'r' ? PROT_READ : 0) | (letters[1] == 'w' ? PROT_WRITE : 0) |
                     (letters[2] == 'x' ? PROT_EXEC : 0);
    int fixed = fixed_protection(&space->module->layout, range);
    if (fixed >= 0 && (protection != fixed || letters[3] != 'p'))
        return "the text, the map, a constant or a guard has changed its protection";
    if (protection & PROT_EXEC && (range.start != space->module->layout.text_address ||
                                   size_of(range) != space->module->layout.text_size))
        return "something other than the text is executable";
    if (is_still && !agrees_with_record(space, range, protection))
        return "the runtime's record of a page is wrong";
    return NULL;
}

// An emulator describes its guest's mappings under this name, and not under /proc/thread-self.
static const char *find_fault(const struct address_space *space, bool is_still, uint64_t *where) {
    FILE *maps = fopen("/proc/self/maps", "r");
    if (!maps)
        audit_fail("cannot read the mappings");
    const uint64_t base = (uintptr_t)space->base;
    const char *fault = NULL;
    char line[2 * PATH_MAX], *next;
    for (*where = 0; !fault && *where < SLOT_SIZE && fgets(line, sizeof line, maps);) {
        uint64_t start = strtoull(line, &next, 16), end = strtoull(next + 1, &next, 16);
        if (end <= base + *where)
            continue;
        if (start > base + *where)
            break;
        struct page_range range = overlap_of((struct page_range){*where, end - base}, WHOLE_SLOT);
        fault = judge(space, range, next + 1, is_still);
        *where = fault ? range.start : range.end;
    }
    fclose(maps);
    return fault || *where == SLOT_SIZE ? fault : "the slot has a hole";
}

// No guest runs again in a slot that is lost.
static void audit(const struct address_space *space, bool is_still) {
    uint64_t where;
    const char *fault = space->is_lost ? NULL : find_fault(space, is_still, &where);
    if (fault && !space->is_lost)
        audit_fail("%s, at %#lx", fault, where);
}

void audit_slot(const lfi_sandbox *sandbox) {
    audit(&sandbox->memory, true);
}

// With the lock no other task is changing the slot, unless one is forking.
void audit_running_slot(void) {
    struct task *task = running;
    task_step_in(task);
    audit(task->memory, !task->memory->freezer);
    task_step_out(task);
}

void audit_budget(const lfi_sandbox *sandbox) {
    const struct budget *budget = &sandbox->budget;
    const struct address_space *memory = &sandbox->memory;
    long bytes = (long)(budget->bytes.used - memory->origin->regions.charged);
    long mappings = (long)(budget->mappings.used - memory->origin->regions.count -
                           memory_image_extra_mappings(memory->origin));
    if (bytes || mappings || budget->descriptors.used || budget->processes.used > 1 ||
        budget->threads.used > 1 || sandbox->queued_signals || sandbox->places.busy)
        audit_fail("a reset leaves charges for %ld bytes, %ld mappings, %ld descriptors, %ld "
                   "processes, %ld threads, %zu signals and %d lookups",
                   bytes, mappings, budget->descriptors.used, budget->processes.used,
                   budget->threads.used, sandbox->queued_signals, (int)sandbox->places.busy);
}

uint8_t *audit_base(const lfi_sandbox *sandbox) {
    return sandbox->memory.base;
}

const char *audit_call_name(uint64_t number) {
    return calls_name(number);
}
