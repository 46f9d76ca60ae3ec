// A sandbox's life: creation, reset and teardown.
#include "sandbox.h"

#include <stdlib.h>
#include <string.h>

#include "claim.h"
#include "debugging.h"
#include "engine.h"
#include "error.h"
#include "memory/reset.h"
#include "process/scheduler.h"
#include "signal_chain.h"
#include "snapshot.h"
#include "spares.h"

static_assert(offsetof(lfi_sandbox, functions.list) == SANDBOX_FUNCTIONS, "offset");
static_assert(offsetof(lfi_sandbox, functions.count) == SANDBOX_FUNCTION_COUNT, "offset");
static_assert(offsetof(lfi_sandbox, ending.needs_set_up) == SANDBOX_ENDING + 2, "offset");
static_assert(offsetof(lfi_sandbox, ending.is_reported) == SANDBOX_ENDING + 3, "offset");
static_assert(offsetof(lfi_sandbox, bias) == SANDBOX_BIAS, "offset");
static_assert(offsetof(lfi_sandbox, call_stack) == SANDBOX_CALL_STACK, "offset");
static_assert(offsetof(lfi_sandbox, ending.kind) == SANDBOX_ENDING, "offset");
static_assert(offsetof(lfi_sandbox, ending.needs_review) == SANDBOX_ENDING + 1, "offset");

// A spare keeps its page tables and its mappings, so one with more than these is not kept.
#define MAX_SPARE_CHANGE (256 * MIB)
enum { MAX_SPARE_REGIONS = 32 };

static const struct origin module_origin = {
    .limits = {.memory = SLOT_SIZE,
               .descriptors = 256,
               .mappings = 1024,
               .processes = 64,
               .threads = 256},
    .files = {.working_directory = "", .umask = S_IWGRP | S_IWOTH},
};

static const struct origin *origin_of(const lfi_sandbox *sandbox) {
    return sandbox->snapshot ? &sandbox->snapshot->origin : &module_origin;
}

// The guest's state, apart from its memory --------------------------------------------------------

static void end_guest(lfi_sandbox *sandbox) {
    descriptors_close_all(&sandbox->process.descriptors);
    if (sandbox->queued_signals) {
        signals_discard(sandbox, &sandbox->task.signals.pending, UINT64_MAX);
        signals_discard(sandbox, &sandbox->process.signals.pending, UINT64_MAX);
    }
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        stream_buffer_clear(&sandbox->buffers[stream]);
    refusals_clear(&sandbox->refusals);
    if (sandbox->owns_functions)
        free(sandbox->functions.list);
    sandbox->owns_functions = false;
}

static void begin_process(lfi_sandbox *sandbox, const struct origin *origin) {
    struct process *process = &sandbox->process;
    process->id = process->group = process->session = FIRST_PROCESS_ID;
    process->descriptors.limit = (int)sandbox->budget.descriptors.limit;
    process->signals = (struct process_signals){.ignored = origin->ignored_signals,
                                                .pending.set = origin->pending_signals};
    process->is_exiting = process->has_no_terminal = false;
    process->time_of_ended_tasks = process->time_of_children = 0;

    struct task *task = &sandbox->task;
    arch_clear(&task->cpu, origin->thread_pointer);
    task->id = FIRST_PROCESS_ID;
    task->is_dying = false;
    task->signals = (struct task_signals){.blocked = origin->blocked_signals};
    task->clock = (struct processor_clock){0};
    task->fault.number = 0;
    task->clear_on_exit = task->robust_list = (lfi_ptr){0};
    memset(task->name, 0, sizeof task->name);
    list_init(&process->tasks);
    list_insert_before(&process->tasks, &task->in_process);
}

static void begin_guest(lfi_sandbox *sandbox) {
    const struct origin *origin = origin_of(sandbox);
    const struct library *library = &sandbox->module->library;
    begin_process(sandbox, origin);
    address_space_bill(&sandbox->memory);
    sandbox->functions = origin->functions.list
                             ? origin->functions
                             : (struct host_functions){library->imports, library->import_count};
    sandbox->culprit = NULL;
    sandbox->tracer = NULL;
    sandbox->last_inode = 0;
    atomic_store_explicit(&sandbox->mailbox.for_first_process, 0, memory_order_relaxed);
    atomic_store_explicit(&sandbox->mailbox.for_foreground, 0, memory_order_relaxed);
    sandbox->call_stack = origin->call_stack;
    sandbox->is_started = origin->is_started;
    sandbox->needs_reseeding = origin->is_started && library->reseed;
    sandbox->ending.needs_set_up = true;
    sandbox->ending.number = sandbox->ending.is_reported = 0;
    atomic_store_explicit(&sandbox->ending.kind, STILL_RUNNING, memory_order_release);
}

// What the host sets, apart from files and addresses, and a reset keeps.
static void take_settings(lfi_sandbox *sandbox) {
    const struct origin *origin = origin_of(sandbox);
    sandbox->budget.bytes.limit = origin->limits.memory;
    sandbox->budget.mappings.limit = origin->limits.mappings;
    sandbox->budget.descriptors.limit = origin->limits.descriptors;
    sandbox->budget.processes.limit = origin->limits.processes;
    sandbox->budget.threads.limit = origin->limits.threads;
    sandbox->timeout_nanoseconds = origin->limits.nanoseconds;
    sandbox->data = NULL;
    sandbox->terminal.is_given = false;
}

// Creation ----------------------------------------------------------------------------------------

void sandbox_destroy_spare(lfi_sandbox *sandbox) {
    namespace_destroy(&sandbox->process.files);
    allowed_addresses_destroy(&sandbox->addresses);
    address_space_destroy(&sandbox->memory);
    free(sandbox);
}

static lfi_error *load(lfi_sandbox *sandbox) {
    lfi_module *module = sandbox->module;
    lfi_error *error =
        address_space_init(&sandbox->memory, sandbox, module,
                           sandbox->snapshot ? &sandbox->snapshot->memory : &module->memory);
    if (!error && !sandbox->memory.base)
        error = debugging_announce(sandbox);
    if (!error)
        arch_init(&sandbox->task.cpu, &sandbox->memory);
    return error;
}

static lfi_error *copy_addresses(lfi_sandbox *sandbox) {
    const struct allowed_addresses *addresses = &origin_of(sandbox)->addresses;
    return sandbox->addresses.count == addresses->count ||
                   allowed_addresses_copy(&sandbox->addresses, addresses)
               ? NULL
               : error_out_of_memory();
}

static lfi_error *try_to_make_spare(lfi_module *module, lfi_snapshot *snapshot,
                                    lfi_sandbox **result) {
    lfi_sandbox *sandbox = aligned_alloc(alignof(lfi_sandbox), sizeof *sandbox);
    if (!sandbox)
        return error_out_of_memory();
    memset(sandbox, 0, sizeof *sandbox);
    sandbox->module = module;
    sandbox->snapshot = snapshot;
    sandbox->task.sandbox = sandbox->process.sandbox = sandbox;
    sandbox->task.process = &sandbox->process;
    sandbox->task.memory = &sandbox->memory;
    scheduler_adopt(&sandbox->task);
    lfi_error *error = namespace_borrow(&sandbox->process.files, &origin_of(sandbox)->files);
    if (!error)
        error = copy_addresses(sandbox);
    if (!error)
        error = load(sandbox);
    if (error)
        sandbox_destroy_spare(sandbox);
    else
        *result = sandbox;
    return error;
}

static lfi_error *create(lfi_module *module, lfi_snapshot *snapshot, lfi_sandbox **result) {
    lfi_sandbox *sandbox = snapshot ? spares_take(&snapshot->spares) : NULL;
    lfi_error *error = sandbox ? NULL : try_to_make_spare(module, snapshot, &sandbox);
    if (error && spares_evict_all()) { // they may hold what ran out
        lfi_error_free(error);
        error = try_to_make_spare(module, snapshot, &sandbox);
    }
    if (error)
        return error;
    atomic_fetch_add_explicit(snapshot ? &snapshot->references : &module->references, 1,
                              memory_order_relaxed);
    sandbox->is_freed = false;
    take_settings(sandbox);
    begin_guest(sandbox);
    *result = sandbox;
    return NULL;
}

lfi_error *lfi_sandbox_new(lfi_module *module, lfi_sandbox **result) {
    if (is_library(module) && !signal_chain_is_in_effect())
        return error_new(LFI_ERROR_HOST,
                         "liblfi does not replace this process's sigaction, so a signal handler "
                         "could run on a guest's stack: link the main program with liblfi, or name "
                         "liblfi.so in LD_PRELOAD");
    lfi_error *error = library_check_linked(&module->library);
    return error ? error : create(module, NULL, result);
}

lfi_error *lfi_sandbox_from_snapshot(lfi_snapshot *snapshot, lfi_sandbox **result) {
    return create(snapshot->module, snapshot, result);
}

// Reset and teardown ------------------------------------------------------------------------------

// Only a new slot can undo what a program's shared mappings and threads do to one.
static bool needs_new_slot(const lfi_sandbox *sandbox) {
    return sandbox->memory.grafts.count || sandbox->memory.is_raced;
}

static bool reset_memory(lfi_sandbox *sandbox) {
    struct address_space *memory = &sandbox->memory;
    if (needs_new_slot(sandbox) && !memory->is_lost) {
        address_space_unbill(memory);
        address_space_destroy(memory);
        lfi_error *error = load(sandbox);
        memory->is_lost |= error != NULL;
        lfi_error_free(error);
    } else {
        address_space_reset(memory);
    }
    if (memory->is_lost)
        address_space_lose(memory);
    return !memory->is_lost;
}

lfi_error *lfi_sandbox_reset(lfi_sandbox *sandbox) {
    CLAIM(sandbox);
    if (claim.kind == CLAIM_NESTED)
        return error_new(LFI_ERROR_USAGE, "a sandbox cannot be reset during a call into it");
    lfi_error *error = namespace_rewind(&sandbox->process.files);
    if (error)
        return error;
    if (!reset_memory(sandbox))
        return error_new(LFI_ERROR_HOST, "cannot reset the guest's memory%s: free this sandbox",
                         is_out_of_mappings() ? ", for want of mappings (vm.max_map_count)" : "");
    end_guest(sandbox);
    begin_guest(sandbox);
    return NULL;
}

static bool is_worth_keeping(const lfi_sandbox *sandbox) {
    return sandbox->snapshot && sandbox->memory.base && !needs_new_slot(sandbox) &&
           size_of(sandbox->memory.changed) <= MAX_SPARE_CHANGE &&
           sandbox->memory.origin->regions.count <= MAX_SPARE_REGIONS;
}

static bool make_spare_again(lfi_sandbox *sandbox) {
    lfi_error *error = namespace_return_to(&sandbox->process.files, &origin_of(sandbox)->files);
    if (!error)
        error = copy_addresses(sandbox);
    if (error)
        lfi_error_free(error);
    return !error && reset_memory(sandbox);
}

void sandbox_dispose(lfi_sandbox *sandbox) {
    lfi_module *module = sandbox->module;
    lfi_snapshot *snapshot = sandbox->snapshot;
    end_guest(sandbox);
    if (!is_worth_keeping(sandbox) || !make_spare_again(sandbox) ||
        !spares_keep(&snapshot->spares, sandbox))
        sandbox_destroy_spare(sandbox);
    if (snapshot)
        lfi_snapshot_free(snapshot);
    else
        lfi_module_free(module);
}

void lfi_sandbox_interrupt(lfi_sandbox *sandbox) {
    if (sandbox_end(sandbox, ENDED_BY_INTERRUPT, 0)) // or else signals would pile up
        watchdog_interrupt(sandbox);
}

void lfi_sandbox_free(lfi_sandbox *sandbox) {
    if (!sandbox)
        return;
    // It cannot fail, and a host that is out of memory may be freeing this to get some.
    bool has_no_record = !thread_self();
    if (has_no_record)
        thread_borrow_record();
    struct claim claim = claim_take(sandbox);
    if (claim.kind == CLAIM_REFUSED)
        lfi_sandbox_interrupt(sandbox);
    while (claim.kind == CLAIM_REFUSED) {
        nanosleep(&(struct timespec){.tv_nsec = NANOSECONDS_PER_SECOND / 10000}, NULL);
        claim = claim_take(sandbox);
    }
    if (claim.kind == CLAIM_NESTED)
        sandbox_end(sandbox, ENDED_BY_INTERRUPT, 0);
    sandbox->is_freed = true;
    claim_drop(&claim);
    if (has_no_record)
        thread_return_record();
}
