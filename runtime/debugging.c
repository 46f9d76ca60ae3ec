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
#include "memory/races.h"
#include "sandbox.h"

#define MAX_PERF_MAP_SIZE (256 * MIB)

static_assert(offsetof(struct cpu, pc) ==
                  offsetof(struct cpu, registers) + ARCH_REGISTER_COUNT * sizeof(uint64_t),
              "the debugger takes the program counter for one more register");

// A debugger's breakpoints would not outlast a change of text, so that happens now.
lfi_error *debugging_announce(lfi_sandbox *sandbox) {
    if (!is_library(sandbox->module) && !races_allow(&sandbox->memory, true))
        return error_from_mapping("map the program");
    struct debugger_record *record = (void *)(sandbox->memory.base + DEBUGGER_RECORD_ADDRESS);
    if (mprotect(record, sizeof *record, PROT_READ | PROT_WRITE) != 0)
        return error_from_errno(LFI_ERROR_HOST, "make a page for the debugger");
    *record = (struct debugger_record){sandbox->task.cpu.registers, call_entry};
    return NULL;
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
    map->is_whole = fprintf(map->lines, "%" PRIx64 " %" PRIx64 " %s\n",
                            (uintptr_t)map->sandbox->memory.base + address,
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
    lfi_error *error = NULL;
    if (fclose(map.lines) != 0 || !text || !map.is_whole) {
        error = error_new(LFI_ERROR_HOST, "the program's symbols take more than 256 MiB, or more "
                                          "memory than is left");
    } else if (!races_allow(&sandbox->memory, false) ||
               !races_make_text_anonymous(&sandbox->memory)) {
        // perf consults a map only for anonymous memory, and a memfd is not that.
        error = error_from_errno(LFI_ERROR_HOST, "copy the text for perf");
    }
    if (error)
        free(text);
    else
        *result = text;
    return error;
}

lfi_error *lfi_sandbox_trace(lfi_sandbox *sandbox, lfi_tracer *tracer, void *data) {
    CLAIM(sandbox);
    if (is_library(sandbox->module) || sandbox->is_started)
        return error_new(LFI_ERROR_USAGE, "only a program that is yet to run can be traced");
    sandbox->tracer = tracer;
    sandbox->tracer_data = data;
    return NULL;
}
