#include "memory/races.h"

#include <string.h>
#include <sys/mman.h>

#include "memory/protection.h"
#include "module.h"

// It is never writable and executable at once.
static void *copy_anonymously(void *text, size_t size) {
    char *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (copy != MAP_FAILED) {
        memcpy(copy, text, size);
        __builtin___clear_cache(copy, copy + size);
        if (mprotect(copy, size, PROT_READ | PROT_EXEC) != 0) {
            munmap(copy, size);
            copy = MAP_FAILED;
        }
    }
    munmap(text, size);
    return copy;
}

// Both texts have the same valid targets, and so the same map.
static bool swap_text(struct address_space *space, bool is_raced) {
    const struct slot_layout *layout = &space->module->layout;
    const uint8_t *map = space->base + layout->text_address + layout->map_distance;
    void *text = is_raced && layout->map_distance ? module_map_text_for_races(space->module, map)
                                                  : module_map_text(space->module);
    if (text != MAP_FAILED && space->has_anonymous_text)
        text = copy_anonymously(text, layout->text_size);
    struct page_range range = {layout->text_address, layout->text_address + layout->text_size};
    if (text == MAP_FAILED || !graft_mapping(space, text, range))
        return false;
    // perf hears of a change of protection, but not of a move.
    text = space->base + range.start;
    if (space->has_anonymous_text &&
        (mprotect(text, layout->text_size, PROT_READ) != 0 ||
         mprotect(text, layout->text_size, PROT_READ | PROT_EXEC) != 0))
        address_space_lose(space);
    return !space->is_lost;
}

bool races_allow(struct address_space *space, bool is_raced) {
    if (space->is_raced == is_raced)
        return true;
    if (!protection_simplify(space) ||
        (space->module->layout.map_distance && !swap_text(space, is_raced)))
        return false;
    space->is_raced = is_raced;
    return true;
}

bool races_make_text_anonymous(struct address_space *space) {
    space->has_anonymous_text = true;
    return swap_text(space, space->is_raced);
}
