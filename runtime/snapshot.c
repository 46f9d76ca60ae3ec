#include "snapshot.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "claim.h"
#include "entry.h"
#include "error.h"
#include "trap.h"

static lfi_error *check_descriptors(const struct descriptor_table *table) {
    for (int number = 0; number < table->capacity; number++) {
        const struct open_file *file = descriptors_get(table, number);
        if (file && (number >= STREAM_COUNT || !is_stream(file)))
            return error_new(LFI_ERROR_USAGE,
                             "the guest has descriptor %d open, which a snapshot cannot hold",
                             number);
    }
    return NULL;
}

// No call is in progress, so nothing on the stack is live below where the next one starts.
static struct page_range dead_stack(const lfi_sandbox *sandbox) {
    const struct slot_layout *layout = &sandbox->module->layout;
    uint64_t end = sandbox->is_started ? sandbox->call_stack : layout->stack_top;
    if (end < layout->stack_bottom || end > layout->stack_top)
        return (struct page_range){0};
    return (struct page_range){layout->stack_bottom, align_down(end, getpagesize())};
}

static lfi_error *record(lfi_snapshot *snapshot, lfi_sandbox *sandbox) {
    const struct budget *budget = &sandbox->budget;
    const struct task *task = &sandbox->task;
    snapshot->origin = (struct origin){
        .limits = {budget->bytes.limit, sandbox->timeout_nanoseconds, budget->descriptors.limit,
                   budget->mappings.limit, budget->processes.limit, budget->threads.limit},
        .ignored_signals = sandbox->process.signals.ignored,
        .blocked_signals = task->signals.blocked,
        .pending_signals = task->signals.pending.set | sandbox->process.signals.pending.set,
        .thread_pointer = arch_thread_pointer(&task->cpu),
        .call_stack = sandbox->call_stack,
        .is_started = sandbox->is_started,
    };
    struct host_functions functions = sandbox->functions;
    if (functions.count > sandbox->module->library.import_count &&
        !host_functions_copy(&snapshot->origin.functions, functions, functions.count))
        return error_out_of_memory();
    if (!allowed_addresses_copy(&snapshot->origin.addresses, &sandbox->addresses))
        return error_out_of_memory();
    lfi_error *error = namespace_copy(&snapshot->origin.files, &sandbox->process.files);
    return error ? error
                 : memory_image_capture(&snapshot->memory, &sandbox->memory, dead_stack(sandbox));
}

lfi_error *lfi_snapshot_new(lfi_sandbox *sandbox, lfi_snapshot **result) {
    CLAIM(sandbox);
    if (claim.kind == CLAIM_NESTED)
        return error_new(LFI_ERROR_USAGE, "a snapshot cannot be taken during a call");
    if (module_is_stores_only(sandbox->module))
        return error_new(LFI_ERROR_USAGE, "a stores-only guest's pointers hold in one slot alone, "
                                          "so it can have no snapshot");
    if (sandbox->is_started && !is_library(sandbox->module))
        return error_new(LFI_ERROR_USAGE, "this sandbox has already run");
    lfi_error *error = NULL;
    if (is_library(sandbox->module) && !sandbox->is_started)
        error = entry_start(&claim, NULL, NULL);
    if (!error)
        error = sandbox_is_ending(sandbox) ? trap_refusal(sandbox)
                                           : check_descriptors(&sandbox->process.descriptors);
    if (error)
        return error;
    lfi_snapshot *snapshot = aligned_alloc(alignof(lfi_snapshot), sizeof *snapshot);
    if (!snapshot)
        return error_out_of_memory();
    memset(snapshot, 0, sizeof *snapshot);
    snapshot->references = 1;
    snapshot->module = sandbox->module;
    snapshot->module->references++;
    spares_init(&snapshot->spares);
    error = record(snapshot, sandbox);
    if (error)
        lfi_snapshot_free(snapshot);
    else
        *result = snapshot;
    return error;
}

void lfi_snapshot_free(lfi_snapshot *snapshot) {
    if (!snapshot || --snapshot->references > 0)
        return;
    spares_destroy(&snapshot->spares);
    free(snapshot->origin.functions.list);
    allowed_addresses_destroy(&snapshot->origin.addresses);
    namespace_destroy(&snapshot->origin.files);
    memory_image_destroy(&snapshot->memory);
    lfi_module_free(snapshot->module);
    free(snapshot);
}
