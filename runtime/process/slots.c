#include "process/slots.h"

#include <stdlib.h>
#include <string.h>

#include "memory/duplicate.h"
#include "memory/protection.h"
#include "memory/races.h"
#include "memory/reset.h"
#include "memory/touched_pages.h"
#include "process/scheduler.h"

static void destroy(struct address_space *memory) {
    lfi_module *module = memory->module;
    address_space_destroy(memory);
    lfi_module_free(module);
    free(memory);
}

void slots_discard(struct address_space *memory) {
    address_space_unbill(memory);
    destroy(memory);
}

bool slots_shed(struct system *system) {
    bool had_any = system->spare_count;
    while (system->spare_count)
        slots_discard(system->spare_slots[--system->spare_count]);
    return programs_shed(system) || had_any;
}

// Taking ------------------------------------------------------------------------------------------

// It is off the budget. Returns NULL if the host has no room.
static struct address_space *take(struct task *task, lfi_module *module, bool *is_reused) {
    struct system *system = task->sandbox->system;
    for (size_t i = system->spare_count; i-- > 0;) {
        struct address_space *memory = system->spare_slots[i];
        if (memory->module == module) {
            system->spare_slots[i] = system->spare_slots[--system->spare_count];
            address_space_unbill(memory);
            *is_reused = true;
            return memory;
        }
    }
    struct address_space *memory = malloc(sizeof *memory);
    if (!memory)
        return NULL;
    if (task->memory->module == module && !task->memory->is_raced && !task->memory->is_lost)
        module_share_constants_of(module, task->memory->base);
    lfi_error *error = address_space_init(memory, task->sandbox, module, &module->memory);
    module->references += memory->module != NULL;
    if (!error)
        return memory;
    lfi_error_free(error);
    destroy(memory);
    return NULL;
}

static bool has_room(const struct budget *budget, uint64_t bytes, uint64_t mappings) {
    return allowance_has(&budget->bytes, bytes) && allowance_has(&budget->mappings, mappings);
}

static bool find_room(struct task *task, uint64_t bytes, uint64_t mappings) {
    const struct budget *budget = &task->sandbox->budget;
    return has_room(budget, bytes, mappings) ||
           (slots_shed(task->sandbox->system) && has_room(budget, bytes, mappings));
}

int slots_take_fresh(struct task *task, lfi_module *module, struct address_space **result) {
    bool is_reused = false;
    struct address_space *memory = take(task, module, &is_reused);
    if (!memory)
        return -ENOMEM;
    const struct regions *start = &module->memory.regions;
    if ((is_reused && !(address_space_reset(memory) && races_allow(memory, false))) ||
        !find_room(task, start->charged, start->count)) {
        destroy(memory);
        return -ENOMEM;
    }
    address_space_bill(memory);
    *result = memory;
    return 0;
}

#define UNLIMITED (&(struct budget){.bytes.limit = UINT64_MAX, .mappings.limit = UINT64_MAX})

static void bill_to(struct address_space *memory, struct budget *budget) {
    address_space_unbill(memory);
    memory->budget = budget;
    address_space_bill(memory);
}

// On the way its record may hold both what it had and what it will have.
static bool copy_mappings(struct address_space *copy, const struct address_space *source) {
    bill_to(copy, UNLIMITED);
    bool is_copied = duplicate_mappings(copy, source);
    bill_to(copy, source->budget);
    return is_copied;
}

int slots_take_copy(struct task *task, struct address_space **result) {
    struct system *system = task->sandbox->system;
    struct address_space *source = task->memory;
    if (!system->has_touched_pages)
        system->touched_pages = touched_pages_open();
    system->has_touched_pages = true;
    bool is_reused;
    struct address_space *copy = take(task, source->module, &is_reused);
    if (!copy)
        return -ENOMEM;
    bool is_copied = find_room(task, source->billed_bytes, source->billed_mappings) &&
                     copy_mappings(copy, source);
    if (is_copied) {
        int touched_pages = system->touched_pages;
        is_copied = protection_show_hidden(source, true) &&
                    UNLOCKED(task, duplicate_contents(copy, source, touched_pages));
        protection_show_hidden(source, false);
    }
    if (!is_copied || !duplicate_protection(copy, source)) {
        slots_discard(copy);
        return -ENOMEM;
    }
    *result = copy;
    return 0;
}

// Giving back -------------------------------------------------------------------------------------

// The sandbox's own stays in its slot, for the host to read or reset, but holds no file.
static void vacate(lfi_sandbox *sandbox) {
    struct address_space *memory = &sandbox->memory;
    bill_to(memory, UNLIMITED);
    bool is_vacant = !memory->is_lost;
    struct graft shared;
    for (struct page_range rest = WHOLE_SLOT;
         is_vacant && grafts_take_shared(&memory->grafts, &rest, &shared);)
        is_vacant = address_space_replace(memory, shared.range, PAGES_FREE) == 0;
    if (!is_vacant || !(sandbox->system->is_over || address_space_reset(memory))) {
        address_space_lose(memory);
        grafts_clear(&memory->grafts);
    }
    bill_to(memory, &sandbox->budget);
    allowance_return(&sandbox->budget.bytes, memory->billed_bytes); // its mappings remain
    memory->billed_bytes = 0;
}

static bool is_worth_keeping(const struct system *system, const struct address_space *memory) {
    const struct budget *budget = &system->sandbox->budget;
    return !system->is_over && !memory->is_lost && memory->grafts.count == 0 &&
           budget->bytes.used <= budget->bytes.limit / 2 &&
           budget->mappings.used <= budget->mappings.limit / 2;
}

void slots_release(struct worker *worker, struct address_space *memory) {
    struct system *system = worker->system;
    if (--memory->users > 0)
        return;
    if (memory == &system->sandbox->memory) {
        vacate(system->sandbox);
        return;
    }
    if (is_worth_keeping(system, memory)) {
        struct address_space *oldest = NULL;
        if (system->spare_count == MAX_SPARE_SLOTS) {
            oldest = system->spare_slots[0];
            memmove((void *)system->spare_slots, (void *)(system->spare_slots + 1),
                    --system->spare_count * sizeof(void *));
        }
        system->spare_slots[system->spare_count++] = memory;
        memory = oldest;
    }
    if (!memory)
        return;
    address_space_unbill(memory);
    grafts_clear(&memory->grafts);
    worker_step_out(worker); // freeing a large one takes long
    destroy(memory);
    worker_step_in(worker);
}
