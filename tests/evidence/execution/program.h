// A generated text, and the ELF file around it. A file of programs is a row of `struct program`.
#ifndef EXECUTION_PROGRAM_H
#define EXECUTION_PROGRAM_H

// For a text at the low edge, which is where the real runtime gets them.
#define LOW_MAP_DISTANCE 0x100000
#define DATA_ADDRESS 0x400000

#ifndef __ASSEMBLER__

#include "chance.h"

#include <elf.h>

enum { MAX_TEXT_SIZE = 2032, X86_64_PAGE_SIZE = 4 << 10, ARM64_PAGE_SIZE = 64 << 10 };

struct program {
    uint32_t machine;
    uint32_t address;
    uint32_t map_distance;
    uint32_t size;
    bool is_stores_only;
    uint8_t text[MAX_TEXT_SIZE];
};

struct elf_file {
    Elf64_Ehdr header;
    Elf64_Phdr note_segment, text_segment, data_segment;
    struct {
        Elf64_Nhdr header;
        char name[4];
        uint32_t version, mode, map_distance;
    } note;
    uint8_t text[2 * ARM64_PAGE_SIZE];
};

static inline uint32_t page_size_of(const struct program *program) {
    return program->machine == EM_X86_64 ? X86_64_PAGE_SIZE : ARM64_PAGE_SIZE;
}

// The file starts at its text, and its data segment is empty.
void wrap_in_elf(const struct program *program, struct elf_file *file);
size_t size_of_file(const struct elf_file *file);

bool read_program(struct program *program);
void print_program(const struct program *program);

#endif
#endif
