// liblfi runs untrusted programs, built by lfi-clang, in sandboxes inside this process.
//
//   engine    owns the address space that sandboxes live in
//   module    a program, verified once; its sandboxes share its pages
//   sandbox   one instance of a module, with its own memory, descriptors and grants
//
// Errors. A function that can fail returns NULL, or an error that the caller frees. A failed
// function leaves its output arguments alone.
//
// Ownership. Free what you create, in any order: a sandbox keeps its module alive, and a module its
// engine. Freeing NULL does nothing. Strings and buffers are copied, never kept.
//
// Threads. Any number of threads may use an engine or a module at once. A sandbox or an error may
// pass between threads, but only one may use it at a time. No function is safe in a signal handler.
//
// Signals. Linking liblfi replaces sigaction() and signal(), so that no handler ever runs on a
// guest's stack. The first engine takes SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP and SIGRTMAX-3
// (on ARM64, SIGRTMAX-8), and passes on to your handlers those that no guest caused. A handler must
// not jump out of lfi_sandbox_run. It never runs with a guest's floating-point modes.
#ifndef LFI_H
#define LFI_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lfi_error lfi_error;
typedef struct lfi_engine lfi_engine;
typedef struct lfi_module lfi_module;
typedef struct lfi_sandbox lfi_sandbox;

// Errors ------------------------------------------------------------------------------------------

typedef enum {
    LFI_ERROR_USAGE = 1, // a bad argument, or a call out of order
    LFI_ERROR_HOST,      // the host ran out of something, or lacks a feature
    LFI_ERROR_NOT_FOUND, // no such program or directory
    LFI_ERROR_REJECTED,  // the program cannot be read, or failed verification
    LFI_ERROR_TRAP,      // the guest faulted, or a signal ended it
    LFI_ERROR_TIMEOUT,   // the guest passed LFI_LIMIT_NANOSECONDS
} lfi_error_kind;

lfi_error_kind lfi_error_get_kind(const lfi_error *error);
// The cause. It does not repeat the caller's arguments. The error owns the string.
const char *lfi_error_message(const lfi_error *error);
// For a trap, the signal that would have ended a Linux process. Otherwise 0.
int lfi_error_signal(const lfi_error *error);
// For a trap, the guest address that faulted, where there is one. Otherwise 0.
uint32_t lfi_error_address(const lfi_error *error);
// For a trap or a timeout, one line for each frame. Otherwise "". The error owns the string.
const char *lfi_error_backtrace(const lfi_error *error);
void lfi_error_free(lfi_error *error);

// Engines and modules -----------------------------------------------------------------------------

// Fails on an ARM64 machine with Cortex-A53 erratum 843419, which could let a guest out.
lfi_error *lfi_engine_new(lfi_engine **result);
void lfi_engine_free(lfi_engine *engine);

// Each copies a program and verifies the copy. Later changes to the original have no effect.
// A program for another architecture than this one is rejected.
lfi_error *lfi_module_from_file(lfi_engine *engine, const char *path, lfi_module **result);
lfi_error *lfi_module_from_bytes(lfi_engine *engine, const void *bytes, size_t size,
                                 lfi_module **result);
void lfi_module_free(lfi_module *module);

// Sandboxes ---------------------------------------------------------------------------------------

// A new sandbox has no streams and no files. Set it up, then run it once.
lfi_error *lfi_sandbox_new(lfi_module *module, lfi_sandbox **result);
void lfi_sandbox_free(lfi_sandbox *sandbox);

typedef enum {
    LFI_LIMIT_MEMORY = 1,  // accessible bytes, with the program and its stack; default: all 4 GiB
    LFI_LIMIT_NANOSECONDS, // wall-clock time of the run; default: 0, for no limit
    LFI_LIMIT_DESCRIPTORS, // open descriptors; default: 256
    LFI_LIMIT_MAPPINGS,    // separate ranges of memory; default: 1024
} lfi_limit;

lfi_error *lfi_sandbox_set_limit(lfi_sandbox *sandbox, lfi_limit limit, uint64_t value);

// Lends `host_descriptor` as the guest's standard stream 0, 1 or 2. Keep it open until the run
// ends. The sandbox never closes it.
lfi_error *lfi_sandbox_set_stream(lfi_sandbox *sandbox, int stream, int host_descriptor);

// Sets the guest's working directory, "/" by default. Outside every grant it is an empty directory.
lfi_error *lfi_sandbox_set_directory(lfi_sandbox *sandbox, const char *guest_path);

// Sets the guest's first umask, 022 by default. The guest can change it. The host's applies as
// well.
lfi_error *lfi_sandbox_set_umask(lfi_sandbox *sandbox, unsigned mask);

typedef enum { LFI_READ_ONLY = 1, LFI_READ_WRITE } lfi_access;

// Opens the directory `host_path` now, and shows it to the guest at `guest_path`, which may be
// relative to the guest's working directory.
lfi_error *lfi_sandbox_grant(lfi_sandbox *sandbox, const char *host_path, const char *guest_path,
                             lfi_access access);

// Runs the program on this thread until it exits, and stores its exit status. `arguments` and
// `environment` end with NULL, as for execve; NULL itself is an empty list.
lfi_error *lfi_sandbox_run(lfi_sandbox *sandbox, const char *const *arguments,
                           const char *const *environment, int *status);

typedef enum {
    LFI_REFUSED_LOOKUP = 1, // the guest looked for a path outside every grant
    LFI_REFUSED_CREATION,   // it tried to create one
    LFI_REFUSED_CHANGE,     // it tried to change something in a read-only grant
} lfi_refusal;

// The last few guest paths that were refused, from index 0, the latest, until NULL. The C library's
// routine probes are left out. The sandbox owns the string, whose bytes the guest chose.
const char *lfi_sandbox_refused_path(const lfi_sandbox *sandbox, size_t index, lfi_refusal *why);

// Debugging and profiling -------------------------------------------------------------------------

// Gives the next sandbox the slot at address zero, where a guest's pointers are real addresses. A
// stray pointer of the host's could now land in it: use this only to debug or profile. Attach a
// debugger only for a guest that you would run natively, since breakpoints at the guest's symbols
// can undo its guards. Fails if anything lies in the first 4 GiB, as a non-PIE executable does.
lfi_error *lfi_engine_reserve_slot_zero(lfi_engine *engine);

// Before a run, gives the sandbox a copy of its text that perf will look up in /tmp/perf-PID.map,
// and makes the lines for that file. The caller frees them. After a failure the sandbox may not
// run.
lfi_error *lfi_sandbox_perf_map(lfi_sandbox *sandbox, char **result);

#ifdef __cplusplus
}
#endif

#endif
