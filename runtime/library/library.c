#include "library/library.h"

#include <elf.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "error.h"
#include "library/signature.h"
#include "module.h"

enum { NOTE_TYPE = 2, TABLE_VERSION = 1, WORD_SIZE = 4, MAX_NAMES_SHOWN = 8, MAX_NAME_SHOWN = 120 };
enum { VERSION, CALL_STUB, RESEED, MALLOC, FREE, EXPORTS, IMPORTS, CALLBACKS, HEADER_WORDS };

static uint32_t word_at(const uint8_t *bytes, size_t index) {
    uint32_t word;
    memcpy(&word, bytes + index * WORD_SIZE, sizeof word);
    return word;
}

static size_t export_word(size_t index) {
    return HEADER_WORDS + 2 * index;
}

static size_t import_word(const struct library *library, size_t index) {
    return export_word(library->export_count) + index;
}

static const char *name_at(const struct library *library, size_t word) {
    return (const char *)library->table + word_at(library->table, word);
}

uint32_t library_callback_address(const struct library *library, size_t index) {
    return word_at(library->table, import_word(library, library->import_count) + index);
}

// Reading -----------------------------------------------------------------------------------------

static const uint8_t *find_note_in(const uint8_t *notes, uint64_t size, uint64_t alignment) {
    static const struct {
        Elf64_Nhdr header;
        char name[sizeof "LFI"];
    } wanted = {{sizeof "LFI", 2 * WORD_SIZE, NOTE_TYPE}, "LFI"};
    for (uint64_t next = 0; next + sizeof wanted + wanted.header.n_descsz <= size;) {
        if (memcmp(notes + next, &wanted, sizeof wanted) == 0)
            return notes + next + sizeof wanted;
        Elf64_Nhdr header;
        memcpy(&header, notes + next, sizeof header);
        next = align_up(next + sizeof header + header.n_namesz, alignment);
        next = align_up(next + header.n_descsz, alignment);
    }
    return NULL;
}

static const uint8_t *find_note(const lfi_module *module) {
    const uint8_t *note = NULL, *headers = module->file + module->program.program_headers_offset;
    for (size_t i = 0; !note && i < module->program.program_header_count; i++) {
        Elf64_Phdr header;
        memcpy(&header, headers + i * sizeof header, sizeof header);
        if (header.p_type == PT_NOTE && header.p_offset <= module->file_size &&
            header.p_filesz <= module->file_size - header.p_offset)
            note = find_note_in(module->file + header.p_offset, header.p_filesz,
                                header.p_align == 8 ? 8 : WORD_SIZE);
    }
    return note;
}

static const uint8_t *find_in_file(const lfi_module *module, uint64_t address, uint64_t size) {
    for (size_t i = 0; i < module->program.segment_count; i++) {
        const struct lfi_segment *segment = &module->program.segments[i];
        if (address >= segment->address && address - segment->address + size <= segment->file_size)
            return module->file + segment->file_offset + (address - segment->address);
    }
    return NULL;
}

// A name is whole if it starts before the table's last zero byte.
static bool has_whole_names(const struct library *library, size_t size) {
    const uint8_t *last_zero = memrchr(library->table, 0, size);
    for (size_t word = HEADER_WORDS; word < import_word(library, library->import_count);) {
        if (!last_zero || word_at(library->table, word) > last_zero - library->table)
            return false;
        word += word < import_word(library, 0) ? 2 : 1;
    }
    return true;
}

static lfi_error *malformed(const char *why) {
    return error_new(LFI_ERROR_REJECTED, "the library's table is malformed: %s", why);
}

lfi_error *library_read(struct library *library, const lfi_module *module) {
    const uint8_t *note = find_note(module);
    if (!note)
        return NULL;
    uint32_t size = word_at(note, 1);
    const uint8_t *table = find_in_file(module, word_at(note, 0), size);
    if (!table || size < HEADER_WORDS * WORD_SIZE)
        return malformed("it is not in the file");
    if (word_at(table, VERSION) != TABLE_VERSION)
        return error_new(LFI_ERROR_REJECTED,
                         "the library's table has version %u, but this runtime knows only %d",
                         word_at(table, VERSION), TABLE_VERSION);
    *library = (struct library){table,
                                word_at(table, CALL_STUB),
                                word_at(table, RESEED),
                                word_at(table, MALLOC),
                                word_at(table, FREE),
                                word_at(table, EXPORTS),
                                word_at(table, IMPORTS),
                                word_at(table, CALLBACKS),
                                NULL};
    uint64_t function_count = (uint64_t)library->import_count + library->callback_count;
    if (function_count > MAX_HOST_FUNCTIONS ||
        import_word(library, function_count) > size / WORD_SIZE)
        return malformed("it has too many entries");
    return has_whole_names(library, size) ? NULL : malformed("a name runs past its end");
}

void library_destroy(struct library *library) {
    free(library->imports);
}

// Exports -----------------------------------------------------------------------------------------

// Shortens a name, and makes it safe for a terminal.
static void show_name(FILE *text, const char *name) {
    size_t length = strnlen(name, MAX_NAME_SHOWN);
    for (size_t i = 0; i < length; i++)
        fprintf(text, name[i] >= ' ' && name[i] <= '~' ? "%c" : "\\x%02x", (uint8_t)name[i]);
    fputs(name[length] ? "..." : "", text);
}

// `names` has the first few of `count`.
static lfi_error *names_not_found(const char *lead, const char *const *names, size_t count,
                                  const char *advice) {
    char *list = NULL;
    size_t size;
    FILE *text = open_memstream(&list, &size);
    if (!text)
        return error_out_of_memory();
    for (size_t i = 0; i < count && i < MAX_NAMES_SHOWN; i++) {
        fputs(i ? ", " : "", text);
        show_name(text, names[i]);
    }
    if (count > MAX_NAMES_SHOWN)
        fprintf(text, " and %zu more", count - MAX_NAMES_SHOWN);
    lfi_error *error = fclose(text) == 0 && list
                           ? error_new(LFI_ERROR_NOT_FOUND, "%s %s%s", lead, list, advice)
                           : error_out_of_memory();
    free(list);
    return error;
}

lfi_error *lfi_module_address(const lfi_module *module, const char *name, lfi_ptr *result) {
    const struct library *library = &module->library;
    if (!is_library(module))
        return error_new(LFI_ERROR_USAGE, NOT_A_LIBRARY);
    for (size_t low = 0, high = library->export_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        int order = strcmp(name_at(library, export_word(middle)), name);
        if (order == 0) {
            *result = (lfi_ptr){word_at(library->table, export_word(middle) + 1)};
            return NULL;
        }
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return names_not_found("the library does not export", &name, 1, "");
}

lfi_error *lfi_module_function(const lfi_module *module, const char *name, const char *signature,
                               lfi_function *result) {
    lfi_ptr address = {0};
    lfi_error *error = lfi_module_address(module, name, &address);
    if (!error && !layout_is_text(&module->layout, address.bits))
        return names_not_found("the library's", &name, 1, " is data, and not a function");
    return error ? error : lfi_function_at(address, signature, result);
}

// Imports -----------------------------------------------------------------------------------------

static const lfi_import *find_import(const lfi_import *imports, size_t count, const char *name) {
    for (size_t i = 0; i < count; i++)
        if (strcmp(imports[i].name, name) == 0)
            return &imports[i];
    return NULL;
}

static lfi_error *check_given(const struct library *library, const lfi_import *imports,
                              size_t count) {
    const char *missing[MAX_NAMES_SHOWN];
    size_t missing_count = 0;
    for (size_t i = 0; i < library->import_count; i++) {
        const char *name = name_at(library, import_word(library, i));
        if (!find_import(imports, count, name) && missing_count++ < MAX_NAMES_SHOWN)
            missing[missing_count - 1] = name;
    }
    return missing_count ? names_not_found("the library imports", missing, missing_count,
                                           ", which the host has not given to lfi_module_link")
                         : NULL;
}

lfi_error *library_check_linked(const struct library *library) {
    return library->imports ? NULL : check_given(library, NULL, 0);
}

static lfi_error *check_entries(const lfi_import *imports, size_t count) {
    for (size_t i = 0; i < count; i++) {
        uint64_t signature;
        if (!imports[i].name || !imports[i].function)
            return error_new(LFI_ERROR_USAGE, "import number %zu has no name or no function", i);
        if (find_import(imports, i, imports[i].name))
            return error_new(LFI_ERROR_USAGE, "import number %zu has the name of an earlier one",
                             i);
        lfi_error *cause = signature_parse(imports[i].signature, &signature);
        if (cause) {
            lfi_error *error =
                error_new(LFI_ERROR_USAGE, "import number %zu: %s", i, cause->message);
            lfi_error_free(cause);
            return error;
        }
    }
    return NULL;
}

lfi_error *lfi_module_link(lfi_module *module, const lfi_import *imports, size_t count) {
    struct library *library = &module->library;
    lfi_error *error = is_library(module) ? check_entries(imports, count)
                                          : error_new(LFI_ERROR_USAGE, NOT_A_LIBRARY);
    if (!error)
        error = check_given(library, imports, count);
    if (error)
        return error;
    struct host_function *list = calloc(library->import_count + 1, sizeof *list), *unlinked = NULL;
    if (!list)
        return error_out_of_memory();
    for (size_t i = 0; i < library->import_count; i++) {
        const lfi_import *import =
            find_import(imports, count, name_at(library, import_word(library, i)));
        list[i] = (struct host_function){.function = import->function, .data = import->data};
        signature_parse(import->signature, &list[i].signature);
    }
    if (atomic_compare_exchange_strong(&library->imports, &unlinked, list))
        return NULL;
    free(list);
    return error_new(LFI_ERROR_USAGE, "this module has already been linked");
}
