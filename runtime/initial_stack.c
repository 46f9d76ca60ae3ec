// From the stack pointer up: argc, argv, envp, the auxiliary vector; then the program headers,
// the random bytes, the platform's name and the strings.
#include "initial_stack.h"

#include <elf.h>
#include <string.h>
#include <sys/auxv.h>
#include <unistd.h>

#include "calls/calls.h"
#include "error.h"
#include "memory/protection.h"
#include "random.h"
#include "sandbox.h"

enum { RANDOM_SIZE = 16 };

struct string_list {
    const char *const *strings;
    size_t count;
    size_t bytes;
};

static struct string_list measure(const char *const *strings) {
    struct string_list list = {strings, 0, 0};
    while (strings && strings[list.count])
        list.bytes += strlen(strings[list.count++]) + 1;
    return list;
}

// Copies the strings to *address, and their addresses and a null to `words`. Returns the next word.
static uint64_t *put_strings(const struct address_space *memory, struct string_list list,
                             uint64_t *address, uint64_t *words) {
    for (size_t i = 0; i < list.count; i++) {
        size_t size = strlen(list.strings[i]) + 1;
        memcpy(memory->base + *address, list.strings[i], size);
        *words++ = pointer_to_offset(memory, *address);
        *address += size;
    }
    *words++ = 0;
    return words;
}

// No segment holds the headers, and the C library needs them to find its thread-local data.
static void put_program_headers(const lfi_module *module, Elf64_Phdr *headers) {
    size_t count = module->program.program_header_count;
    memcpy(headers, module->file + module->program.program_headers_offset, count * sizeof *headers);
    // From PT_PHDR it would work out that the program had been moved.
    for (size_t i = 0; i < count; i++)
        if (headers[i].p_type == PT_PHDR)
            headers[i].p_type = PT_NULL;
}

lfi_error *initial_stack_build(struct address_space *memory, const char *const *arguments,
                               const char *const *environment, uint32_t *stack_pointer) {
    const lfi_module *module = memory->module;
    struct string_list argv = measure(arguments), envp = measure(environment);
    uint64_t header_count = module->program.program_header_count;

    uint64_t top = module->layout.stack_top;
    uint64_t strings = top - argv.bytes - envp.bytes;
    uint64_t platform = strings - sizeof ARCH_NAME;
    uint64_t random = platform - RANDOM_SIZE;
    uint64_t headers = align_down(random - header_count * sizeof(Elf64_Phdr), STACK_ALIGNMENT);
    const uint64_t auxiliary[][2] = {
        {AT_PHDR, pointer_to_offset(memory, headers)},
        {AT_PHENT, sizeof(Elf64_Phdr)},
        {AT_PHNUM, header_count},
        {AT_PAGESZ, getpagesize()},
        {AT_ENTRY, pointer_to_offset(memory, module->program.entry)},
        {AT_RANDOM, pointer_to_offset(memory, random)},
        {AT_HWCAP, arch_hardware_capabilities(AT_HWCAP)},
        {AT_HWCAP2, arch_hardware_capabilities(AT_HWCAP2)},
        {AT_LFI_FEATURES, arch_hardware_capabilities(AT_LFI_FEATURES)},
        {AT_PLATFORM, pointer_to_offset(memory, platform)},
        {AT_CLKTCK, CLOCK_TICKS_PER_SECOND},
        {AT_UID, geteuid()},
        {AT_EUID, geteuid()},
        {AT_GID, getegid()},
        {AT_EGID, getegid()},
        {AT_SECURE, 0},
        {AT_NULL, 0},
    };
    uint64_t word_count = 1 + (argv.count + 1) + (envp.count + 1);
    uint64_t bottom =
        align_down(headers - sizeof auxiliary - word_count * sizeof(uint64_t), STACK_ALIGNMENT);
    if (top - bottom > MAX_INITIAL_SIZE)
        return error_new(LFI_ERROR_USAGE, "the arguments and environment take more than 2 MiB");

    if (!protection_expect_write(memory, (struct page_range){bottom, top}))
        return error_from_mapping("write the program's arguments");
    uint8_t *base = memory->base;
    lfi_error *error = random_fill(base + random, RANDOM_SIZE);
    if (error)
        return error;
    memcpy(base + platform, ARCH_NAME, sizeof ARCH_NAME);
    put_program_headers(module, (Elf64_Phdr *)(base + headers));
    uint64_t *words = (uint64_t *)(base + bottom);
    *words++ = argv.count;
    words = put_strings(memory, argv, &strings, words);
    words = put_strings(memory, envp, &strings, words);
    memcpy(words, auxiliary, sizeof auxiliary);
    *stack_pointer = bottom;
    return NULL;
}
