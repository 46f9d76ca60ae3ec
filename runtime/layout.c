#include "layout.h"

#include <elf.h>
#include <stdlib.h>
#include <sys/mman.h>

// A stack that ends in the middle of a huge page's span starts out on small pages.
#define HUGE_PAGE_SIZE (2 * MIB)

static int protection_of(uint32_t flags) {
    return PROT_READ | (flags & PF_W ? PROT_WRITE : 0) | (flags & PF_X ? PROT_EXEC : 0);
}

// Neighbours that are alike become one part, and so one mapping.
static void add_part(struct slot_layout *layout, uint64_t start, uint64_t end, int protection,
                     bool is_zeroed) {
    if (start == end)
        return;
    struct image_part *last = layout->part_count ? &layout->parts[layout->part_count - 1] : NULL;
    if (last && last->address + last->size == start && last->protection == protection &&
        last->is_zeroed == is_zeroed)
        last->size += end - start;
    else
        layout->parts[layout->part_count++] =
            (struct image_part){start, end - start, protection, is_zeroed, 0};
    layout->gap_start = end;
}

static void add_map(struct slot_layout *layout) {
    uint64_t start = (uint64_t)layout->text_address + layout->map_distance;
    add_part(layout, start, start + layout->text_size, PROT_READ, false);
}

static void place_in_image(struct slot_layout *layout, bool is_constant) {
    for (struct image_part *part = layout->parts; part < layout->parts + layout->part_count; part++)
        if (!part->is_zeroed && part_is_constant(part) == is_constant) {
            part->image_offset = layout->image_size;
            layout->image_size += part->size;
        }
}

bool layout_plan(const struct lfi_layout *program, struct slot_layout *layout) {
    const struct lfi_segment *text = &program->segments[program->text_index];
    uint64_t page = program->page_size;
    *layout = (struct slot_layout){.text_address = text->address,
                                   .text_size = align_up(text->memory_size, page),
                                   .map_distance = program->map_distance};

    bool map_is_due = program->map_distance != 0;
    for (uint32_t i = 0; i < program->segment_count; i++) {
        const struct lfi_segment *segment = &program->segments[i];
        uint64_t address = segment->address;
        if (map_is_due && address > (uint64_t)text->address + program->map_distance) {
            add_map(layout);
            map_is_due = false;
        }
        uint64_t start = align_down(address, page);
        uint64_t zeros = segment->file_size ? align_up(address + segment->file_size, page) : start;
        int protection = protection_of(segment->flags);
        add_part(layout, start, zeros, protection, false);
        add_part(layout, zeros, align_up(address + segment->memory_size, page), protection, true);
    }
    if (map_is_due)
        add_map(layout);

    place_in_image(layout, true);
    layout->constants_size = layout->image_size;
    place_in_image(layout, false);

    uint64_t stack_bottom =
        align_up(layout->gap_start + STACK_GAP_SIZE, HUGE_PAGE_SIZE) + HUGE_PAGE_SIZE / 2;
    layout->stack_bottom = stack_bottom;
    layout->stack_top = stack_bottom + STACK_SIZE;
    return stack_bottom + STACK_SIZE <= HEAP_END;
}

uint64_t layout_image_offset(const struct slot_layout *layout, uint32_t address) {
    for (uint32_t i = 0; i < layout->part_count; i++) {
        const struct image_part *part = &layout->parts[i];
        if (!part->is_zeroed && address - part->address < part->size)
            return part->image_offset + (address - part->address);
    }
    abort();
}

// The stack pointer tells an overflow from a stray access that merely lands in the gap.
bool layout_is_stack_overflow(const struct slot_layout *layout, uint32_t fault,
                              uint32_t stack_pointer) {
    if (fault >= layout->gap_start && fault < layout->stack_bottom)
        return fault + STACK_REACH >= stack_pointer;
    // A frame can be so big that it takes the stack pointer over the gap.
    const uint32_t near = 4 * KIB;
    bool is_off_stack = stack_pointer < layout->stack_bottom || stack_pointer > layout->stack_top;
    return is_off_stack && fault - stack_pointer + near < 2 * near;
}
