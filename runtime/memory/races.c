#include "memory/races.h"

#include <string.h>
#include <sys/mman.h>

#include "bulk_memory.h"
#include "memory/protection.h"
#include "module.h"

static uint8_t *map_text(struct master *master, const struct image_part *text) {
    int file;
    lfi_error_free(master_get_file(master, &file));
    uint8_t *mapping =
        mmap(NULL, text->size, text->protection, MAP_PRIVATE, file, (off_t)text->image_offset);
    return mapping == MAP_FAILED ? NULL : mapping;
}

// Takes over the mapping.
static uint8_t *copy_anonymously(uint8_t *mapping, size_t size) {
    uint8_t *copy = bulk_memory_take(&(struct bulk_memory){0}, size);
    if (copy)
        memcpy(copy, mapping, size);
    munmap(mapping, size);
    if (copy && mprotect(copy, size, PROT_READ) != 0) {
        munmap(copy, size);
        return NULL;
    }
    return copy;
}

// Both texts have the same valid targets, and so the same map.
static bool swap_text(struct address_space *space, bool is_raced) {
    lfi_module *module = space->module;
    const struct slot_layout *layout = &module->layout;
    struct image_part text = {layout->text_address, layout->text_size, PROT_READ | PROT_EXEC, false,
                              layout_image_offset(layout, layout->text_address)};
    struct master *master = module->constants;
    uint8_t *copy = NULL;
    if (is_raced && layout->map_distance) {
        master = module_text_for_races(module, space->base + text.address + layout->map_distance);
        if (!master)
            return false;
        text.image_offset = 0;
        copy = master_take_copy(master);
    }
    if (!copy) {
        uint8_t *mapping = map_text(master, &text);
        if (!mapping || !space->has_anonymous_text)
            return mapping && graft_mapping(space, mapping, range_of_part(&text));
        copy = copy_anonymously(mapping, text.size);
    }
    return copy && graft_constants(space, copy, &text);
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
