#include "program.h"

#include <stddef.h>

void wrap_in_elf(const struct program *program, struct elf_file *file) {
    file->header = (Elf64_Ehdr){
        .e_ident = {ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB, EV_CURRENT},
        .e_type = program->is_stores_only ? ET_DYN : ET_EXEC,
        .e_machine = program->machine,
        .e_version = EV_CURRENT,
        .e_entry = program->address,
        .e_phoff = offsetof(struct elf_file, note_segment),
        .e_ehsize = sizeof(Elf64_Ehdr),
        .e_phentsize = sizeof(Elf64_Phdr),
        .e_phnum = 3,
    };
    file->note_segment = (Elf64_Phdr){.p_type = PT_NOTE,
                                      .p_offset = offsetof(struct elf_file, note),
                                      .p_filesz = sizeof file->note,
                                      .p_align = 4};
    file->text_segment = (Elf64_Phdr){.p_type = PT_LOAD,
                                      .p_flags = PF_R | PF_X,
                                      .p_offset = offsetof(struct elf_file, text),
                                      .p_vaddr = program->address,
                                      .p_filesz = program->size,
                                      .p_memsz = program->size};
    file->data_segment =
        (Elf64_Phdr){.p_type = PT_LOAD, .p_flags = PF_R | PF_W, .p_vaddr = DATA_ADDRESS};
    uint32_t mode = program->is_stores_only ? LFI_MODE_STORES_ONLY : LFI_MODE_FULL;
    file->note = (__typeof__(file->note)){{4, 12, 1}, "LFI", 1, mode, program->map_distance};
    memcpy(file->text, program->text, program->size);
}

size_t size_of_file(const struct elf_file *file) {
    return offsetof(struct elf_file, text) + file->text_segment.p_filesz;
}

bool read_program(struct program *program) {
    return fread(program, sizeof *program, 1, stdin) == 1;
}

void print_program(const struct program *program) {
    fprintf(stderr,
            "The %s text, at %#x with MAP %#x:", program->is_stores_only ? "stores-only" : "full",
            program->address, program->map_distance);
    for (uint32_t offset = 0; offset < program->size; offset++) {
        if (offset % 16 == 0)
            fprintf(stderr, "\n  %03x:", offset);
        fprintf(stderr, " %02x", program->text[offset]);
    }
    fputc('\n', stderr);
}
