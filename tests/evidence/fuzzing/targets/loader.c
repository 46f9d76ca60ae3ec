// The target for libFuzzer that goes through the C interfaces: the verifier's, the backtrace's and
// liblfi's. Each buffer has its exact size, so that ASan sees any access beyond it.
#include <elf.h>
#include <lfi.h>
#include <lfi_verifier.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "../../../../runtime/backtrace/lfi_backtrace.h"
#include "verdicts.h"

#define REQUIRE(condition) ((condition) ? (void)0 : fail(#condition))

enum { PAGE = 4096, STACK = 0x7000000, STACK_WORDS = 64, REGISTERS = 32 };

void __asan_poison_memory_region(const volatile void *start, size_t size);
void *__real_mmap(void *address, size_t size, int access, int flags, int file, off_t offset);

_Noreturn static void fail(const char *condition) {
    fprintf(stderr, "failed: %s\n", condition);
    abort();
}

// The loader keeps its copy of the file in such a mapping, and ASan knows only of whole pages
// there.
void *__wrap_mmap(void *address, size_t size, int access, int flags, int file, off_t offset) {
    char *start = __real_mmap(address, size, access, flags, file, offset);
    if (start != MAP_FAILED && flags == (MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE))
        __asan_poison_memory_region(start + size, -size % PAGE);
    return start;
}

static void require_printable(const char *text) {
    for (; *text; text++)
        REQUIRE(*text == '\n' || ((uint8_t)*text >= ' ' && *text != 0x7f));
}

static bool succeeds(lfi_error *error) {
    if (!error)
        return true;
    require_printable(lfi_error_message(error));
    require_printable(lfi_error_backtrace(error));
    lfi_error_free(error);
    return false;
}

// The backtrace
// ------------------------------------------------------------------------------------

struct guest {
    const uint8_t *file;
    size_t size;
    uint32_t text;
};

// The file's last bytes are also the guest's state. Each points into the text or into the stack.
static uint64_t word_of(const struct guest *guest, size_t index) {
    uint8_t byte = guest->file[guest->size - 1 - index % STACK_WORDS];
    return byte < 192 ? guest->text + 2 * byte : STACK + 8 * (byte - 192);
}

static bool read_word(const void *guest, uint32_t address, uint64_t *word) {
    *word = word_of(guest, address / 8);
    return address - STACK < PAGE;
}

static bool visit_function(void *context, uint64_t address, uint64_t size, const char *name) {
    (void)context, (void)address, (void)size;
    require_printable(name);
    return true;
}

static void walk_stack(const struct guest *guest) {
    uint64_t registers[REGISTERS];
    for (size_t i = 0; i < REGISTERS; i++)
        registers[i] = i == 30 ? word_of(guest, 1) : STACK;
    struct lfi_backtrace_guest trapped = {guest->file,       guest->size, registers, REGISTERS,
                                          word_of(guest, 0), read_word,   guest};
    // The second time, there is no room for the terminator.
    for (size_t capacity = PAGE, round = 0; capacity > 0 && round < 2; round++) {
        char *text = malloc(capacity);
        lfi_backtrace_write(&trapped, text, capacity);
        require_printable(text);
        capacity = strlen(text);
        free(text);
    }
    lfi_backtrace_each_function(guest->file, guest->size, guest->text, visit_function, NULL);
}

// The verifier
// -------------------------------------------------------------------------------------

static bool verifies(const uint8_t *file, size_t size, struct lfi_layout *layout, char *message) {
    if (lfi_verifier_read_layout(file, size, layout, message) != LFI_VERDICT_ACCEPTED)
        return false;
    const struct lfi_segment *segment = &layout->segments[layout->text_index];
    walk_stack(&(struct guest){file, size, segment->address});

    size_t pages = (segment->file_size + layout->page_size - 1) & -layout->page_size;
    uint8_t *text = malloc(pages), *map = layout->machine == EM_X86_64 ? malloc(pages) : NULL;
    memcpy(text, file + segment->file_offset, segment->file_size);
    uint32_t state;
    enum lfi_verdict verdict = lfi_verifier_check_text(file, size, text, map, pages,
                                                       (struct lfi_host){0}, true, &state, message);
    free(text);
    free(map);
    return verdict == LFI_VERDICT_ACCEPTED;
}

// The runtime
// --------------------------------------------------------------------------------------

static lfi_error *imported(lfi_sandbox *sandbox, const lfi_value *arguments, lfi_value *result,
                           void *data) {
    (void)sandbox, (void)arguments, (void)result, (void)data;
    return NULL;
}

static bool starts_with_trap(const uint8_t *file, const struct lfi_layout *layout) {
    const struct lfi_segment *text = &layout->segments[layout->text_index];
    const uint8_t *entry = file + text->file_offset + (layout->entry - text->address);
    return layout->machine == EM_X86_64 ? entry[0] == 0xcc : memcmp(entry, "\0\0\0", 4) == 0;
}

// Only a guest that traps at once is run. That takes it through the first stack and a backtrace.
static void use(lfi_module *module, bool traps_at_once) {
    lfi_function function;
    lfi_import import = {"imported", "i", imported, NULL};
    succeeds(lfi_module_function(module, "exported", "i", &function));
    succeeds(lfi_module_function(module, "missing", "i", &function));
    succeeds(lfi_module_link(module, &import, 1));

    lfi_sandbox *sandbox;
    if (!succeeds(lfi_sandbox_new(module, &sandbox)))
        return;
    char *perf_map;
    if (succeeds(lfi_sandbox_perf_map(sandbox, &perf_map))) {
        require_printable(perf_map);
        free(perf_map);
    }
    const char *const arguments[] = {"seed", NULL};
    int status;
    if (traps_at_once) {
        REQUIRE(!succeeds(lfi_sandbox_start(sandbox, arguments, NULL)));
        REQUIRE(!succeeds(lfi_sandbox_run(sandbox, arguments, NULL, &status)));
    }
    lfi_sandbox_free(sandbox);
}

int LLVMFuzzerTestOneInput(const uint8_t *file, size_t size) {
    static lfi_engine *engine;
    REQUIRE(engine || succeeds(lfi_engine_new(&engine)));
    lfi_engine_allow_stores_only(engine);

    struct lfi_layout layout;
    char *message = malloc(LFI_VERIFIER_MESSAGE_SIZE);
    bool is_verified = verifies(file, size, &layout, message);
    if (!is_verified)
        require_printable(message);
    free(message);

    lfi_module *module;
    bool is_loaded = succeeds(lfi_module_from_bytes(engine, file, size, &module));
    REQUIRE(is_verified || !is_loaded);
    if (is_loaded) {
        use(module, starts_with_trap(file, &layout));
        lfi_module_free(module);
    }
    count_verdict(is_loaded);
    return 0;
}
