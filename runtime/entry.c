#include "entry.h"

#include <stdio.h>
#include <stdlib.h>

#include "calls/calls.h"
#include "error.h"
#include "host_signals.h"
#include "initial_stack.h"
#include "process/system.h"
#include "signal_chain.h"
#include "trap.h"

enum { RED_ZONE_SIZE = 128, MAX_NESTING = 100 };

static uint32_t below_stack_pointer(const lfi_sandbox *sandbox) {
    return align_down(sandbox->task.cpu.registers[ARCH_STACK_POINTER] - RED_ZONE_SIZE,
                      STACK_ALIGNMENT);
}

// The coarse clock takes a fifth of the time to read, and lags by a tick. That is added, and for a
// long limit hardly matters.
static int64_t deadline_from_now(uint64_t nanoseconds) {
    enum { LONGEST_TICK = NANOSECONDS_PER_SECOND / 100, LONG_LIMIT = 100 * LONGEST_TICK };
    if (!nanoseconds || nanoseconds > INT64_MAX / 2)
        return 0;
    int64_t now = nanoseconds < LONG_LIMIT ? nanoseconds_on(CLOCK_MONOTONIC)
                                           : nanoseconds_on(CLOCK_MONOTONIC_COARSE) + LONGEST_TICK;
    return now + (int64_t)nanoseconds;
}

static lfi_error *watch(int64_t deadline) {
    bool is_same = !deadline && !atomic_load_explicit(&this_thread->deadline, memory_order_relaxed);
    return is_same ? NULL : watchdog_watch(this_thread, deadline);
}

// The outer guest has its deadline watched again when its host function returns.
static void end_deadline(struct claim *claim) {
    if (claim->kind != CLAIM_NESTED)
        claim->sandbox->deadline = 0;
    watch(0);
    if (running)
        running->sandbox->ending.needs_review = true;
}

lfi_error *entry_begin(struct entry *entry, struct claim *claim) {
    lfi_sandbox *sandbox = claim->sandbox, *outer = running ? running->sandbox : NULL;
    if (working_for)
        return error_new(LFI_ERROR_USAGE, "a tracer cannot enter a sandbox");
    if (outer && (this_thread->nesting >= MAX_NESTING || thread_is_short_of_stack()))
        sandbox_end(sandbox, ENDED_BY_NESTING, SIGSEGV);
    if (claim->kind == CLAIM_NESTED)
        sandbox_check_deadline(sandbox);
    if (sandbox_is_ending(sandbox))
        return trap_refusal(sandbox);
    if (claim->kind != CLAIM_NESTED) {
        if (!claim->deadline)
            claim->deadline = deadline_from_now(sandbox->timeout_nanoseconds);
        sandbox->deadline = claim->deadline;
    }
    lfi_error *error = prepared_thread ? NULL : thread_prepare();
    if (!error)
        error = watch(sandbox->deadline);
    if (error) {
        end_deadline(claim);
        return error;
    }
    entry->claim = claim;
    entry->outer = outer;
    if (outer) {
        entry->outer_call_stack = outer->call_stack;
        outer->call_stack = below_stack_pointer(outer);
        arch_suspend(&outer->task.cpu, &entry->outer_cpu);
    }
    this_thread->nesting++;
    arch_select(&sandbox->task.cpu, this_thread);
    running = &sandbox->task;
    return NULL;
}

static void leave(const struct entry *entry) {
    lfi_sandbox *outer = entry->outer;
    running = outer ? &outer->task : NULL;
    this_thread->nesting--;
    if (outer) {
        arch_resume(&outer->task.cpu, &entry->outer_cpu);
        outer->call_stack = entry->outer_call_stack;
    }
    end_deadline(entry->claim);
}

lfi_error *entry_leave(const struct entry *entry, struct departure departure) {
    lfi_sandbox *sandbox = entry->claim->sandbox;
    arch_deselect(&sandbox->task.cpu);
    lfi_error *error = departure.has_returned ? NULL : trap_describe(&sandbox->task);
    leave(entry);
    // The deadline came just as the guest returned. It must not fall to the next call.
    return !error && sandbox->ending.kind == ENDED_BY_TIMEOUT ? trap_refusal(sandbox) : error;
}

// Called by library_entry, after a host function that failed or after which something has changed.
// `sandbox` is the running one. Returns whether to resume it.
bool review_host_function(lfi_sandbox *sandbox, lfi_error *error, uint64_t host_stack) {
    // The thread is set up for another guest, and so is its chain of entries.
    if (!sandbox || sandbox->task.cpu.host_stack != host_stack) {
        fputs("liblfi: a host function returned on another thread, or before a later call did\n",
              stderr);
        abort();
    }
    sandbox->ending.needs_review = false;
    if (!error && !prepared_thread)
        error = thread_prepare();
    if (!error)
        error = watch(sandbox->deadline);
    sandbox_check_deadline(sandbox);
    if (error) {
        sandbox_end(sandbox, ENDED_BY_HOST_ERROR, 0);
        sandbox->ending.host_error = error;
    }
    if (sandbox_is_ending(sandbox))
        return false;
    arch_reselect(&sandbox->task.cpu);
    return true;
}

// Programs, and the start of a library ------------------------------------------------------------

// A program's exit is no error.
static lfi_error *start(struct claim *claim, const char *const *arguments,
                        const char *const *environment) {
    lfi_sandbox *sandbox = claim->sandbox;
    if (sandbox->is_started)
        return error_new(LFI_ERROR_USAGE, "this sandbox has already run");
    if (sandbox_is_ending(sandbox)) // its stack may be lost
        return trap_refusal(sandbox);
    struct entry entry;
    uint32_t stack_pointer;
    lfi_error *error =
        initial_stack_build(&sandbox->memory, arguments, environment, &stack_pointer);
    if (!error)
        error = entry_begin(&entry, claim);
    if (error)
        return error;
    sandbox->is_started = true;
    struct cpu *cpu = &sandbox->task.cpu;
    arch_start(cpu, sandbox->module->program.entry, stack_pointer);
    if (!is_library(sandbox->module)) {
        error = system_run(sandbox, arguments);
        leave(&entry);
        return error;
    }
    start_processor_clock(&sandbox->task);
    arch_unpark(cpu);
    struct departure departure = arch_run(cpu);
    sandbox->call_stack = below_stack_pointer(sandbox);
    return entry_leave(&entry, departure);
}

lfi_error *entry_start(struct claim *claim, const char *const *arguments,
                       const char *const *environment) {
    return is_library(claim->sandbox->module) ? start(claim, arguments, environment)
                                              : error_new(LFI_ERROR_USAGE, NOT_A_LIBRARY);
}

lfi_error *lfi_sandbox_start(lfi_sandbox *sandbox, const char *const *arguments,
                             const char *const *environment) {
    CLAIM(sandbox);
    return entry_start(&claim, arguments, environment);
}

// The C library's handler for this does not use the alternate stack, and a pthread_cancel that
// began before the run may still send it.
// Nor need any other that the host installs, if liblfi does not hear of it.
static void block_unsafe_handlers(void) {
    sigset_t set = {0};
    if (!signal_chain_is_in_effect())
        sigfillset(&set); // thread_prepare unblocks the runtime's own
    set.__val[0] |= SIGNAL_BIT(__SIGRTMIN);
    real_sigmask(SIG_BLOCK, &set, NULL);
}

lfi_error *lfi_sandbox_run(lfi_sandbox *sandbox, const char *const *arguments,
                           const char *const *environment, int *status) {
    CLAIM(sandbox);
    if (is_library(sandbox->module))
        return error_new(LFI_ERROR_USAGE,
                         "this is a library, to be called through lfi.h, and not a "
                         "program: it was linked with -flfi-library");
    int cancel_state;
    sigset_t mask = {0};
    uint64_t saved = arch_save_thread();
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    host_signals_block_write_signals(&mask);
    block_unsafe_handlers();
    thread_unprepare(); // in case liblfi does not hear of the host's changes
    lfi_error *error = start(&claim, arguments, environment);
    watchdog_settle(this_thread);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    pthread_setcancelstate(cancel_state, NULL);
    arch_restore_thread(saved);

    if (!error)
        *status = sandbox->ending.number;
    return error;
}
