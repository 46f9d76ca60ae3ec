// The C interface of the crate in this directory.
#ifndef LFI_BACKTRACE_H
#define LFI_BACKTRACE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct lfi_backtrace_guest {
    const uint8_t *file; // the program's ELF file
    size_t file_size;
    const uint64_t *registers; // by DWARF number
    size_t register_count;
    uint32_t pc;
    bool (*read_word)(const void *context, uint32_t address, uint64_t *word);
    const void *context;
};

// Writes one line for each frame, and a terminator. Lines that do not fit are left out.
void lfi_backtrace_write(const struct lfi_backtrace_guest *guest, char *text, size_t capacity);

// Visits each function in the section of code that holds `address`, until `visit` returns false.
// A name is printable. A size is the file's word, or 0 for the last label.
void lfi_backtrace_each_function(const uint8_t *file, size_t file_size, uint32_t address,
                                 bool (*visit)(void *context, uint64_t address, uint64_t size,
                                               const char *name),
                                 void *context);

#endif
