// What the host may set on a sandbox, and ask of it.
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>

#include "claim.h"
#include "error.h"

enum { MAX_DESCRIPTORS = 1 << 20, MAX_TASKS = 1 << 15 };

// A library can be set up at any time.
#define CLAIM_TO_SET_UP(sandbox)                                                                   \
    CLAIM(sandbox);                                                                                \
    if ((sandbox)->is_started && !is_library((sandbox)->module))                                   \
    return error_new(LFI_ERROR_USAGE, "this sandbox has already run")

void lfi_sandbox_set_data(lfi_sandbox *sandbox, void *data) {
    sandbox->data = data;
}

void *lfi_sandbox_data(const lfi_sandbox *sandbox) {
    return sandbox->data;
}

static uint64_t greater(uint64_t a, uint64_t b) {
    return a > b ? a : b;
}

lfi_error *lfi_sandbox_set_limit(lfi_sandbox *sandbox, lfi_limit limit, uint64_t value) {
    CLAIM_TO_SET_UP(sandbox);
    // A limit must hold now, and after a reset.
    const struct regions *now = &sandbox->memory.regions, *then = &sandbox->memory.origin->regions;
    uint64_t bytes = greater(now->charged, then->charged),
             ranges = greater(now->count, then->count) +
                      memory_image_extra_mappings(sandbox->memory.origin);
    switch (limit) {
    case LFI_LIMIT_MEMORY:
        if (value < bytes)
            return error_new(LFI_ERROR_USAGE,
                             "the memory limit is too low: the program and its 8 MiB stack need "
                             "%" PRIu64 " MiB to start",
                             align_up(bytes, MIB) / MIB);
        sandbox->budget.bytes.limit = value;
        return NULL;
    case LFI_LIMIT_NANOSECONDS:
        sandbox->timeout_nanoseconds = value;
        sandbox->ending.needs_set_up = true;
        return NULL;
    case LFI_LIMIT_DESCRIPTORS:
        if (value < STREAM_COUNT || value > MAX_DESCRIPTORS)
            return error_new(LFI_ERROR_USAGE, "the limit on descriptors must be from %d to %d",
                             STREAM_COUNT, MAX_DESCRIPTORS);
        sandbox->budget.descriptors.limit = value;
        sandbox->process.descriptors.limit = (int)value;
        return NULL;
    case LFI_LIMIT_MAPPINGS:
        if (value < ranges)
            return error_new(LFI_ERROR_USAGE, "the program needs %" PRIu64 " mappings to start",
                             ranges);
        sandbox->budget.mappings.limit = value;
        return NULL;
    case LFI_LIMIT_PROCESSES:
    case LFI_LIMIT_THREADS:
        if (value < 1 || value > MAX_TASKS)
            return error_new(LFI_ERROR_USAGE, "the limit on %s must be from 1 to %d",
                             limit == LFI_LIMIT_THREADS ? "threads" : "processes", MAX_TASKS);
        (limit == LFI_LIMIT_THREADS ? &sandbox->budget.threads : &sandbox->budget.processes)
            ->limit = value;
        return NULL;
    }
    return error_new(LFI_ERROR_USAGE, "there is no limit number %d", (int)limit);
}

// Streams -----------------------------------------------------------------------------------------

// With no host descriptor, the stream is its buffer. Either way the buffer starts empty.
static lfi_error *install_stream(lfi_sandbox *sandbox, int stream, int host, int access_mode,
                                 mode_t format) {
    struct open_file *file;
    if (open_file_new(sandbox, host < 0 ? FILE_BUFFER : FILE_STREAM, host, &file) != 0)
        return error_out_of_memory();
    file->buffer = &sandbox->buffers[stream];
    file->access_mode = access_mode;
    file->format = format;
    int result = descriptors_put(&sandbox->process.descriptors, stream, file, false);
    open_file_release(file);
    if (result < 0)
        return error_out_of_memory();
    stream_buffer_clear(&sandbox->buffers[stream]);
    sandbox->buffers[stream].lent = host;
    sandbox->buffers[stream].is_lent = host >= 0;
    return NULL;
}

lfi_error *lfi_sandbox_set_stream(lfi_sandbox *sandbox, int stream, int host_descriptor) {
    CLAIM_TO_SET_UP(sandbox);
    if (stream < 0 || stream >= STREAM_COUNT)
        return error_new(LFI_ERROR_USAGE, "a standard stream is 0, 1 or 2, not %d", stream);
    struct stat status;
    int flags = fcntl(host_descriptor, F_GETFL);
    if (flags < 0 || fstat(host_descriptor, &status) != 0)
        return error_from_errno(LFI_ERROR_USAGE, "lend the descriptor");
    return install_stream(sandbox, stream, host_descriptor, flags & O_ACCMODE,
                          status.st_mode & S_IFMT);
}

lfi_error *lfi_sandbox_set_input(lfi_sandbox *sandbox, const void *bytes, size_t size) {
    CLAIM_TO_SET_UP(sandbox);
    struct stream_buffer input = {0};
    if (!stream_buffer_make_room(&input, size))
        return error_out_of_memory();
    if (size > 0)
        memcpy(input.bytes, bytes, size);
    input.size = size;
    lfi_error *error = install_stream(sandbox, 0, -1, O_RDONLY, S_IFIFO);
    if (error)
        stream_buffer_clear(&input);
    else
        sandbox->buffers[0] = input;
    return error;
}

lfi_error *lfi_sandbox_capture(lfi_sandbox *sandbox, int stream, size_t max_size) {
    CLAIM_TO_SET_UP(sandbox);
    if (stream != 1 && stream != 2)
        return error_new(LFI_ERROR_USAGE, "an output stream is 1 or 2, not %d", stream);
    lfi_error *error = install_stream(sandbox, stream, -1, O_WRONLY, S_IFIFO);
    if (!error)
        sandbox->buffers[stream].max_size = max_size;
    return error;
}

const char *lfi_sandbox_output(const lfi_sandbox *sandbox, int stream, size_t *size) {
    bool has_bytes = (stream == 1 || stream == 2) && sandbox->buffers[stream].bytes;
    if (size)
        *size = has_bytes ? sandbox->buffers[stream].size : 0;
    return has_bytes ? sandbox->buffers[stream].bytes : "";
}

lfi_error *lfi_sandbox_give_terminal(lfi_sandbox *sandbox) {
    CLAIM_TO_SET_UP(sandbox);
    if (is_library(sandbox->module))
        return error_new(LFI_ERROR_USAGE, "only a program can be given the terminal");
    sandbox->terminal.is_given = true;
    return NULL;
}

// Files -------------------------------------------------------------------------------------------

lfi_error *lfi_sandbox_set_umask(lfi_sandbox *sandbox, unsigned mask) {
    CLAIM_TO_SET_UP(sandbox);
    sandbox->process.files.first_umask = sandbox->process.files.umask = mask & ACCESSPERMS;
    return NULL;
}

lfi_error *lfi_sandbox_set_directory(lfi_sandbox *sandbox, const char *guest_path) {
    CLAIM_TO_SET_UP(sandbox);
    return namespace_start_in(&sandbox->process.files, guest_path);
}

lfi_error *lfi_sandbox_grant(lfi_sandbox *sandbox, const char *host_path, const char *guest_path,
                             lfi_access access) {
    CLAIM_TO_SET_UP(sandbox);
    if (access != LFI_READ_ONLY && access != LFI_READ_WRITE)
        return error_new(LFI_ERROR_USAGE, "there is no access number %d", (int)access);
    return namespace_grant(&sandbox->process.files, host_path, guest_path,
                           access == LFI_READ_WRITE);
}

lfi_error *lfi_sandbox_allow(lfi_sandbox *sandbox, lfi_network_access access, const char *address) {
    CLAIM_TO_SET_UP(sandbox);
    return allowed_addresses_add(&sandbox->addresses, access, address);
}

const char *lfi_sandbox_refused_path(const lfi_sandbox *sandbox, size_t index, lfi_refusal *why) {
    if (index >= sandbox->refusals.count)
        return NULL;
    *why = sandbox->refusals.latest[index].why;
    return sandbox->refusals.latest[index].path;
}
