// The layout of a slot. All addresses here are offsets in it.
//
//   0      2 MiB                                                        4 GiB - 2 MiB   4 GiB
//   | edge | text, target map, rodata, data, bss | gap | stack | heap                | edge |
//            the linker places these                     8 MiB   mmap, lowest first
//
// Slots lie side by side in batches, and each batch has one more edge before it and after it.
#ifndef LFI_LAYOUT_H
#define LFI_LAYOUT_H

#include <assert.h>
#include <stdbool.h>
#include <stdint.h>
#include <sys/mman.h>

#include "lfi_verifier.h"

#define KIB (UINT64_C(1) << 10)
#define MIB (UINT64_C(1) << 20)
#define GIB (UINT64_C(1) << 30)

#define SLOT_SIZE (4 * GIB)
#define EDGE_SIZE (2 * MIB)
#define HEAP_END (SLOT_SIZE - EDGE_SIZE)
#define STACK_SIZE (8 * MIB)
#define STACK_ALIGNMENT 16
// Wide enough that a big local array lands in it, and not in the data below. It costs no page
// table.
#define STACK_GAP_SIZE (32 * MIB)

// How far an unguarded access, or an unprobed adjustment, may go from the stack pointer.
#define STACK_REACH (512 * KIB)
// More than any one instruction reads or writes past its address.
#define WIDEST_ACCESS (64 * KIB)

// A probe that succeeds leaves the stack pointer within one reach of mapped memory. An adjustment
// moves it by a second, and an access goes a third further.
static_assert(3 * STACK_REACH + WIDEST_ACCESS <= EDGE_SIZE, "the stack cannot step over an edge");

enum { MAX_IMAGE_PARTS = 2 * LFI_VERIFIER_MAX_SEGMENTS + 1 };

// Whole pages of the program, with one protection.
struct image_part {
    uint32_t address;
    uint32_t size;
    int protection;
    bool is_zeroed;        // fresh memory, not in the image
    uint64_t image_offset; // where in the image, otherwise
};

// The text, the target map and the program's own constants are all called constants.
static inline bool part_is_constant(const struct image_part *part) {
    return !part->is_zeroed && !(part->protection & PROT_WRITE);
}

struct slot_layout {
    struct image_part parts[MAX_IMAGE_PARTS]; // ascending
    uint32_t part_count;
    uint64_t image_size;
    uint64_t constants_size; // the image starts with those, in order
    uint32_t text_address;
    uint32_t text_size;    // in whole pages
    uint32_t map_distance; // 0 on an architecture with no target map
    uint32_t gap_start;
    uint32_t stack_bottom;
    uint32_t stack_top;
};

static inline uint64_t align_down(uint64_t value, uint64_t alignment) {
    return value & ~(alignment - 1);
}

static inline uint64_t align_up(uint64_t value, uint64_t alignment) {
    return align_down(value + alignment - 1, alignment);
}

// Fails if the program leaves no room for the stack.
bool layout_plan(const struct lfi_layout *program, struct slot_layout *layout);

// Where the image keeps the byte that is mapped at `address`.
uint64_t layout_image_offset(const struct slot_layout *layout, uint32_t address);

static inline bool layout_is_text(const struct slot_layout *layout, uint32_t address) {
    return address - layout->text_address < layout->text_size;
}

bool layout_is_stack_overflow(const struct slot_layout *layout, uint32_t fault,
                              uint32_t stack_pointer);

#endif
