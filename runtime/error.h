#ifndef LFI_ERROR_H
#define LFI_ERROR_H

#include <stdbool.h>

#include "lfi.h"

struct lfi_error {
    lfi_error_kind kind;
    lfi_trap trap;
    int signal;
    int exit_status;
    uint32_t address;
    const char *message;
    const char *backtrace;
};

// None of these returns NULL: with no memory left they give error_out_of_memory().
__attribute__((format(printf, 2, 3), returns_nonnull)) lfi_error *
error_new(lfi_error_kind kind, const char *format, ...);
__attribute__((returns_nonnull)) lfi_error *error_copy(const lfi_error *original);
// "cannot ACTION: " and the text of errno.
__attribute__((returns_nonnull)) lfi_error *error_from_errno(lfi_error_kind kind,
                                                             const char *action);
// After mmap or mprotect has failed: says what ran out.
__attribute__((returns_nonnull)) lfi_error *error_from_mapping(const char *action);
__attribute__((returns_nonnull)) lfi_error *error_out_of_memory(void);

// Whether the process is at, or next to, vm.max_map_count.
bool is_out_of_mappings(void);
// After a failure to map over this range: whether it has no hole, and that limit explains the
// failure. Linux checks the limit before it unmaps anything.
bool has_failed_cleanly(void *start, size_t size);

#endif
