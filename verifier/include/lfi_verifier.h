// The verifier's C interface, for loaders. It takes two steps, so that the loader can learn the
// layout, copy the text to its final place, and have that very copy checked.
#ifndef LFI_VERIFIER_H
#define LFI_VERIFIER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { LFI_VERIFIER_MAX_SEGMENTS = 16, LFI_VERIFIER_MESSAGE_SIZE = 1024 };

// The same values as lfi-verify's exit status.
enum lfi_verdict { LFI_VERDICT_ACCEPTED = 0, LFI_VERDICT_REJECTED = 1, LFI_VERDICT_UNUSABLE = 2 };

// What a program claims to confine. Stores-only leaves out loads.
enum lfi_mode { LFI_MODE_FULL = 1, LFI_MODE_STORES_ONLY = 2 };

// Processor state that the text can read or change, beyond the general registers, the arithmetic
// flags and %xmm0-15. A transition need not save or scrub the rest.
enum lfi_x86_64_state {
    LFI_X86_64_STATE_X87 = 1 << 0,       // the x87 stack
    LFI_X86_64_STATE_MXCSR = 1 << 1,     // reads or writes MXCSR as a value
    LFI_X86_64_STATE_AVX = 1 << 2,       // the upper halves of %ymm0-15
    LFI_X86_64_STATE_AVX512 = 1 << 3,    // all of %zmm0-31, and the mask registers
    LFI_X86_64_STATE_DIRECTION = 1 << 4, // sets the direction flag
    // Sees or sets what x87 arithmetic cannot: empty registers (by MMX), status word and pointers.
    LFI_X86_64_STATE_X87_RAW = 1 << 5,
    // Can change the x87 control word or clear its exception flags, as X87_RAW can.
    LFI_X86_64_STATE_X87_CONTROL = 1 << 6,
};

// The same on ARM64, beyond the general registers and the condition flags.
enum lfi_arm64_state {
    // v0-v31. The instructions that use them also obey FPCR, and set flags in FPSR.
    LFI_ARM64_STATE_VECTOR = 1 << 0,
    LFI_ARM64_STATE_FP_CONTROL = 1 << 1, // reads or writes FPCR or FPSR as a value
};

// The file range lies inside the file, and file_size <= memory_size.
struct lfi_segment {
    uint64_t file_offset;
    uint32_t address;
    uint32_t file_size;
    uint32_t memory_size;
    uint32_t flags; // PF_R, PF_W, PF_X
};

struct lfi_layout {
    uint32_t machine; // EM_X86_64 or EM_AARCH64, whatever the host: a loader must check it
    uint32_t mode;
    uint32_t page_size;
    uint32_t entry;
    uint32_t map_distance;           // 0 on ARM64, which has no target map
    uint64_t program_headers_offset; // program_header_count of them lie inside the file
    uint32_t program_header_count;
    uint32_t text_index;
    uint32_t segment_count;
    struct lfi_segment segments[LFI_VERIFIER_MAX_SEGMENTS]; // ascending, none empty
};

// What the loader says about the place where the text will run. ARM64 text needs none of it.
struct lfi_host {
    // The distance from the host's thread pointer to the thread block.
    int32_t thread_block_offset;
    // A promise that while a thread runs this text, nothing else changes its sandbox's memory: no
    // other thread or process, and no write to a mapped file. Returns are then faster.
    bool exclusive_memory;
};

// Checks the ELF structure against docs/abi.md and describes it. On failure, `message` says why.
enum lfi_verdict lfi_verifier_read_layout(const uint8_t *file, size_t file_size,
                                          struct lfi_layout *layout,
                                          char message[LFI_VERIFIER_MESSAGE_SIZE]);

// Checks `text`, the loader's private copy of the text segment of `file`. `text` and `map` each
// hold `pages_size` bytes: the segment's size rounded up to whole pages of the layout's page_size.
// For ARM64 `map` is NULL. `file` must not have changed since lfi_verifier_read_layout, and nothing
// else may touch the buffers during the call. A stores-only program is refused unless it is
// allowed.
//
// On acceptance `text` is ready to seal and run: its tail is filled with traps, and its
// thread-block forms and returns suit `host`. `map` holds the target map, and `state` the set of
// processor state that the text can touch.
enum lfi_verdict lfi_verifier_check_text(const uint8_t *file, size_t file_size, uint8_t *text,
                                         uint8_t *map, size_t pages_size, struct lfi_host host,
                                         bool allows_stores_only, uint32_t *state,
                                         char message[LFI_VERIFIER_MESSAGE_SIZE]);

// For accepted ARM64 text, which runs at `address`: whether it is safe to resume `offset` bytes
// into it, whatever the address registers in the set `unguarded` hold. Register n is bit n.
bool lfi_verifier_tolerates(const uint8_t *text, size_t pages_size, uint32_t address, size_t offset,
                            uint32_t unguarded);

#endif
