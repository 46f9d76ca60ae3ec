// What gdb and perf need. Nothing here runs unless the host asks for it.
#include "debugging.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "backtrace/lfi_backtrace.h"
#include "claim.h"
#include "error.h"
#include "sandbox.h"

#define MAX_PERF_MAP_SIZE (256 * MIB)

static_assert(offsetof(struct cpu, pc) ==
                  offsetof(struct cpu, registers) + ARCH_REGISTER_COUNT * sizeof(uint64_t),
              "the debugger takes the program counter for one more register");

lfi_error *debugging_announce(const lfi_sandbox *sandbox) {
    struct debugger_record *record = (void *)(sandbox->base + DEBUGGER_RECORD_ADDRESS);
    if (mprotect(record, sizeof *record, PROT_READ | PROT_WRITE) != 0)
        return error_from_errno(LFI_ERROR_HOST, "make a page for the debugger");
    *record = (struct debugger_record){sandbox->cpu.registers, debugged_call_entry};
    return NULL;
}

// perf consults a map only for anonymous memory, and a memfd is not that. The copy comes from the
// sealed image, and is never writable and executable at once. It stays among the sealed pages,
// which a guest cannot discard.
static lfi_error *make_text_anonymous(const lfi_sandbox *sandbox) {
    const struct slot_layout *layout = &sandbox->module->layout;
    uint8_t *text = sandbox->base + layout->text_address;
    size_t size = layout->text_size;
    uint8_t *verified = malloc(size);
    if (!verified)
        return error_out_of_memory();
    memcpy(verified, text, size);
    bool is_done = mmap(text, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED,
                        -1, 0) != MAP_FAILED;
    if (is_done) {
        memcpy(text, verified, size);
        __builtin___clear_cache((char *)text, (char *)text + size);
        is_done = mprotect(text, size, PROT_READ | PROT_EXEC) == 0;
    }
    lfi_error *error = is_done ? NULL : error_from_errno(LFI_ERROR_HOST, "copy the text for perf");
    free(verified);
    return error;
}

struct perf_map {
    const lfi_sandbox *sandbox;
    FILE *lines;
    bool is_whole;
};

// A hostile size must not claim the host's addresses, or a neighbour's.
static bool add_line(void *context, uint64_t address, uint64_t size, const char *name) {
    struct perf_map *map = context;
    const struct slot_layout *layout = &map->sandbox->module->layout;
    uint64_t end = (uint64_t)layout->text_address + layout->text_size;
    if (address < layout->text_address || address >= end)
        return true;
    map->is_whole =
        fprintf(map->lines, "%" PRIx64 " %" PRIx64 " %s\n", (uintptr_t)map->sandbox->base + address,
                size && size < end - address ? size : end - address, name) > 0 &&
        (uint64_t)ftell(map->lines) <= MAX_PERF_MAP_SIZE;
    return map->is_whole;
}

lfi_error *lfi_sandbox_perf_map(lfi_sandbox *sandbox, char **result) {
    CLAIM(sandbox);
    if (sandbox->is_started)
        return error_new(LFI_ERROR_USAGE, "this sandbox has already run");
    char *text = NULL;
    size_t size;
    struct perf_map map = {sandbox, open_memstream(&text, &size), true};
    if (!map.lines)
        return error_out_of_memory();
    const lfi_module *module = sandbox->module;
    lfi_backtrace_each_function(module->file, module->file_size, module->program.entry, add_line,
                                &map);
    lfi_error *error;
    if (fclose(map.lines) != 0 || !text || !map.is_whole) {
        error = error_new(LFI_ERROR_HOST, "the program's symbols take more than 256 MiB, or more "
                                          "memory than is left");
    } else {
        error = make_text_anonymous(sandbox);
        if (error) // its text may be gone
            sandbox_ruin(sandbox);
    }
    if (error)
        free(text);
    else
        *result = text;
    return error;
}
