#include "error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

enum { MAX_MESSAGE_SIZE = 2048 };

static lfi_error out_of_memory = {
    .kind = LFI_ERROR_HOST, .message = "the host is out of memory", .backtrace = ""};

lfi_error *error_out_of_memory(void) {
    return &out_of_memory;
}

lfi_error *error_copy(const lfi_error *original) {
    size_t message_size = strlen(original->message) + 1;
    size_t backtrace_size = strlen(original->backtrace) + 1;
    lfi_error *error = malloc(sizeof *error + message_size + backtrace_size);
    if (!error)
        return &out_of_memory;
    char *text = (char *)(error + 1);
    *error = *original;
    error->message = memcpy(text, original->message, message_size);
    error->backtrace = memcpy(text + message_size, original->backtrace, backtrace_size);
    return error;
}

lfi_error *error_new(lfi_error_kind kind, const char *format, ...) {
    char message[MAX_MESSAGE_SIZE];
    va_list values;
    va_start(values, format);
    vsnprintf(message, sizeof message, format, values);
    va_end(values);
    return error_copy(&(lfi_error){.kind = kind, .message = message, .backtrace = ""});
}

lfi_error *error_from_errno(lfi_error_kind kind, const char *action) {
    return error_new(kind, "cannot %s: %s", action, strerror(errno));
}

bool is_out_of_mappings(void) {
    enum { PROBES = 8 }; // mremap stops six short of the limit
    void *probes[PROBES];
    size_t made = 0;
    // Shared mappings never merge.
    while (made < PROBES && (probes[made] = mmap(NULL, 1, PROT_NONE, MAP_SHARED | MAP_ANONYMOUS, -1,
                                                 0)) != MAP_FAILED)
        made++;
    for (size_t i = 0; i < made; i++)
        munmap(probes[i], 1);
    return made < PROBES;
}

bool has_failed_cleanly(void *start, size_t size) {
    return msync(start, size, MS_ASYNC) == 0 && is_out_of_mappings();
}

lfi_error *error_from_mapping(const char *action) {
    if (errno != ENOMEM && errno != EAGAIN)
        return error_from_errno(LFI_ERROR_HOST, action);
    return error_new(LFI_ERROR_HOST, "cannot %s: the process is out of %s", action,
                     is_out_of_mappings() ? "mappings (raise the sysctl vm.max_map_count)"
                                          : "memory (see ulimit -d and -v)");
}

lfi_error *lfi_error_new(const char *message) {
    return error_copy(&(lfi_error){.kind = LFI_ERROR_CUSTOM, .message = message, .backtrace = ""});
}

lfi_trap lfi_error_trap(const lfi_error *error) {
    return error->trap;
}

int lfi_error_exit_status(const lfi_error *error) {
    return error->exit_status;
}

lfi_error_kind lfi_error_get_kind(const lfi_error *error) {
    return error->kind;
}

const char *lfi_error_message(const lfi_error *error) {
    return error->message;
}

int lfi_error_signal(const lfi_error *error) {
    return error->signal;
}

uint32_t lfi_error_address(const lfi_error *error) {
    return error->address;
}

const char *lfi_error_backtrace(const lfi_error *error) {
    return error->backtrace;
}

void lfi_error_free(lfi_error *error) {
    if (error != &out_of_memory)
        free(error);
}
