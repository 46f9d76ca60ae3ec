// Takes a small executable from standard input through both steps of the C interface.
#include <elf.h>
#include <inttypes.h>
#include <stdio.h>

#include "lfi_verifier.h"

enum { MAX_PAGE_SIZE = 65536, THREAD_BLOCK_OFFSET = -64, BYTES_SHOWN = 12 };

static uint8_t file[MAX_PAGE_SIZE];
static uint8_t text[MAX_PAGE_SIZE];
static uint8_t map[MAX_PAGE_SIZE];

static void print_layout(const struct lfi_layout *layout) {
    printf("machine %u, page %x, entry %x, map %x, %u headers at %" PRIx64 ", text %u\n",
           layout->machine, layout->page_size, layout->entry, layout->map_distance,
           layout->program_header_count, layout->program_headers_offset, layout->text_index);
    for (uint32_t i = 0; i < layout->segment_count; i++) {
        const struct lfi_segment *segment = &layout->segments[i];
        printf("segment %" PRIx64 " %x %x %x %x\n", segment->file_offset, segment->address,
               segment->file_size, segment->memory_size, segment->flags);
    }
}

static void print_bytes(const char *name, const uint8_t *bytes) {
    printf("%s", name);
    for (int i = 0; i < BYTES_SHOWN; i++) {
        printf(" %02x", bytes[i]);
    }
    printf("\n");
}

int main(void) {
    size_t size = fread(file, 1, sizeof file, stdin);
    char message[LFI_VERIFIER_MESSAGE_SIZE];
    struct lfi_layout layout;
    uint32_t state = 0;

    enum lfi_verdict verdict = lfi_verifier_read_layout(size ? file : NULL, size, &layout, message);
    if (verdict == LFI_VERDICT_ACCEPTED) {
        print_layout(&layout);
        const struct lfi_segment *segment = &layout.segments[layout.text_index];
        for (uint32_t i = 0; i < segment->file_size && i < layout.page_size; i++) {
            text[i] = file[segment->file_offset + i];
        }
        verdict = lfi_verifier_check_text(
            file, size, text, layout.map_distance ? map : NULL, layout.page_size,
            (struct lfi_host){.thread_block_offset = THREAD_BLOCK_OFFSET}, false, &state, message);
    }
    if (verdict != LFI_VERDICT_ACCEPTED) {
        (void)fputs(message, stderr);
        return (int)verdict;
    }
    print_bytes("text", text);
    if (layout.machine == EM_AARCH64) {
        printf("vector %d, fp control %d\n", (state & LFI_ARM64_STATE_VECTOR) != 0,
               (state & LFI_ARM64_STATE_FP_CONTROL) != 0);
        return 0;
    }
    print_bytes("map", map);
    printf("x87 %d, avx %d\n", (state & LFI_X86_64_STATE_X87) != 0,
           (state & LFI_X86_64_STATE_AVX) != 0);
    return 0;
}
