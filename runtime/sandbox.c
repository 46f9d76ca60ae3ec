// A sandbox's life: creation, options, the run, and teardown.
#include "sandbox.h"

#include <fcntl.h>
#include <inttypes.h>
#include <stdalign.h>
#include <stdlib.h>
#include <string.h>

#include "calls/calls.h"
#include "debugging.h"
#include "engine.h"
#include "error.h"
#include "host_signals.h"
#include "initial_stack.h"
#include "trap.h"

enum { STREAM_COUNT = 3, MAX_DESCRIPTORS = 1 << 20 };

lfi_error *lfi_sandbox_new(lfi_module *module, lfi_sandbox **result) {
    lfi_sandbox *sandbox = aligned_alloc(alignof(lfi_sandbox), sizeof *sandbox);
    if (!sandbox)
        return error_out_of_memory();
    memset(sandbox, 0, sizeof *sandbox);
    sandbox->module = module;
    module->references++;
    descriptors_init(&sandbox->descriptors);

    lfi_error *error = namespace_init(&sandbox->files);
    if (!error)
        error = engine_take_slot(module->engine, &sandbox->base);
    sandbox->has_slot = !error;
    if (!error && !sandbox->base)
        error = debugging_announce(sandbox);
    if (!error)
        error = address_space_init(&sandbox->memory, sandbox->base, module);
    if (error)
        lfi_sandbox_free(sandbox);
    else
        *result = sandbox;
    return error;
}

void lfi_sandbox_free(lfi_sandbox *sandbox) {
    if (!sandbox)
        return;
    descriptors_close_all(&sandbox->descriptors);
    namespace_destroy(&sandbox->files);
    refusals_destroy(&sandbox->refusals);
    address_space_destroy(&sandbox->memory);
    if (sandbox->has_slot)
        engine_return_slot(sandbox->module->engine, sandbox->base);
    lfi_module_free(sandbox->module);
    free(sandbox);
}

static lfi_error *already_run(void) {
    return error_new(LFI_ERROR_USAGE, "this sandbox has already run");
}

lfi_error *lfi_sandbox_set_limit(lfi_sandbox *sandbox, lfi_limit limit, uint64_t value) {
    if (sandbox->has_run)
        return already_run();
    switch (limit) {
    case LFI_LIMIT_MEMORY:
        if (value < sandbox->memory.charged)
            return error_new(LFI_ERROR_USAGE,
                             "the memory limit is too low: the program and its 8 MiB stack need "
                             "%" PRIu64 " MiB to start",
                             align_up(sandbox->memory.charged, MIB) / MIB);
        sandbox->memory.max_charged = value;
        return NULL;
    case LFI_LIMIT_NANOSECONDS:
        sandbox->timeout_nanoseconds = value;
        return NULL;
    case LFI_LIMIT_DESCRIPTORS:
        if (value < STREAM_COUNT || value > MAX_DESCRIPTORS)
            return error_new(LFI_ERROR_USAGE, "the limit on descriptors must be from %d to %d",
                             STREAM_COUNT, MAX_DESCRIPTORS);
        sandbox->descriptors.limit = (int)value;
        return NULL;
    case LFI_LIMIT_MAPPINGS:
        if (value < sandbox->memory.count)
            return error_new(LFI_ERROR_USAGE, "the program needs %zu mappings to start",
                             sandbox->memory.count);
        sandbox->memory.max_count = value;
        return NULL;
    }
    return error_new(LFI_ERROR_USAGE, "there is no limit number %d", (int)limit);
}

lfi_error *lfi_sandbox_set_stream(lfi_sandbox *sandbox, int stream, int host_descriptor) {
    if (sandbox->has_run)
        return already_run();
    if (stream < 0 || stream >= STREAM_COUNT)
        return error_new(LFI_ERROR_USAGE, "a standard stream is 0, 1 or 2, not %d", stream);
    if (fcntl(host_descriptor, F_GETFD) < 0)
        return error_from_errno(LFI_ERROR_USAGE, "lend the descriptor");
    if (descriptors_make_room(&sandbox->descriptors, stream) != 0)
        return error_out_of_memory();
    struct open_file *file = open_file_new(FILE_STREAM, host_descriptor, NULL);
    if (!file)
        return error_out_of_memory();
    descriptors_install(&sandbox->descriptors, stream, file, false);
    return NULL;
}

lfi_error *lfi_sandbox_set_umask(lfi_sandbox *sandbox, unsigned mask) {
    if (sandbox->has_run)
        return already_run();
    sandbox->files.umask = mask & ACCESSPERMS;
    return NULL;
}

lfi_error *lfi_sandbox_set_directory(lfi_sandbox *sandbox, const char *guest_path) {
    return sandbox->has_run ? already_run() : namespace_start_in(&sandbox->files, guest_path);
}

lfi_error *lfi_sandbox_grant(lfi_sandbox *sandbox, const char *host_path, const char *guest_path,
                             lfi_access access) {
    if (sandbox->has_run)
        return already_run();
    if (access != LFI_READ_ONLY && access != LFI_READ_WRITE)
        return error_new(LFI_ERROR_USAGE, "there is no access number %d", (int)access);
    return namespace_grant(&sandbox->files, host_path, guest_path, access == LFI_READ_WRITE);
}

lfi_error *lfi_sandbox_run(lfi_sandbox *sandbox, const char *const *arguments,
                           const char *const *environment, int *status) {
    if (sandbox->has_run)
        return already_run();
    uint32_t stack_pointer;
    lfi_error *error = initial_stack_build(sandbox, arguments, environment, &stack_pointer);
    if (error)
        return error;
    sandbox->has_run = true;
    sandbox->thread_time_at_start = thread_time();

    struct thread_state saved;
    error = host_signals_enter(sandbox, &saved);
    if (error)
        return error;
    error = arch_run(sandbox, sandbox->module->program.entry, stack_pointer);
    // The backtrace reads guest memory, so faults must still be caught.
    if (!error && sandbox->ending.kind != ENDED_BY_EXIT)
        error = trap_describe(sandbox);
    host_signals_leave(sandbox, &saved);

    descriptors_close_all(&sandbox->descriptors); // as at any exit, its locks go now
    if (!error)
        *status = sandbox->ending.number;
    return error;
}

const char *lfi_sandbox_refused_path(const lfi_sandbox *sandbox, size_t index, lfi_refusal *why) {
    if (index >= sandbox->refusals.count)
        return NULL;
    *why = sandbox->refusals.latest[index].why;
    return sandbox->refusals.latest[index].path;
}
