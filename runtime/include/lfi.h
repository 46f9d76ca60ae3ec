// liblfi runs untrusted programs and libraries, built by lfi-clang, in sandboxes inside this
// process. docs/embedding.md is the guide.
//
//   engine    owns the address space that sandboxes live in
//   module    a program or a library, verified once; its sandboxes share its pages
//   sandbox   one instance of a module, with its own memory, descriptors and grants. A program's
//             includes the threads and processes that it starts.
//   snapshot  a sandbox's state, from which others start
//
// Errors. A function that can fail returns NULL, or an error that the caller frees. A failed
// function leaves its output arguments alone.
//
// Ownership. Free what you create, in any order: each thing keeps alive what it was made from.
// Freeing NULL does nothing. Strings and buffers are copied, never kept.
//
// Threads. Any number of threads may use an engine, a module or a snapshot at once. Any thread may
// use a sandbox, but while one does, others get LFI_ERROR_BUSY. Functions that return no error
// cannot say so: do not race them. Only lfi_sandbox_signal is safe in a signal handler.
//
// Signals. Linking liblfi replaces sigaction(), sigaltstack(), pthread_sigmask() and their kin, so
// that no handler ever runs on a guest's stack. The first engine takes SIGSEGV, SIGBUS, SIGILL,
// SIGFPE, SIGTRAP and SIGRTMAX-3 (on ARM64, SIGRTMAX-8), and passes on to your handlers those that
// no guest caused. They cannot be blocked. A handler must not jump out of a guest. It never runs
// with a guest's floating-point modes.
#ifndef LFI_H
#define LFI_H

#include <stddef.h>
#include <stdint.h>
#include <string.h>

#ifdef __cplusplus
extern "C" {
#endif

typedef struct lfi_error lfi_error;
typedef struct lfi_engine lfi_engine;
typedef struct lfi_module lfi_module;
typedef struct lfi_sandbox lfi_sandbox;
typedef struct lfi_snapshot lfi_snapshot;

// An address in a guest, laid out as the guest's own pointers are. It has not been checked.
typedef struct {
    uint64_t bits;
} lfi_ptr;

// Errors ------------------------------------------------------------------------------------------

typedef enum {
    LFI_ERROR_USAGE = 1,   // a bad argument, or a call out of order
    LFI_ERROR_HOST,        // the host ran out of something, or lacks a feature
    LFI_ERROR_NOT_FOUND,   // no such program, directory, export or import
    LFI_ERROR_REJECTED,    // the program cannot be read, or failed verification
    LFI_ERROR_TRAP,        // the guest faulted, or a signal ended it
    LFI_ERROR_TIMEOUT,     // the guest passed LFI_LIMIT_NANOSECONDS
    LFI_ERROR_INTERRUPTED, // by lfi_sandbox_interrupt, or by freeing the sandbox during a call
    LFI_ERROR_EXITED,      // a library called exit
    LFI_ERROR_CUSTOM,      // made by lfi_error_new
    LFI_ERROR_STOPPED,     // an earlier call failed, and the sandbox needs a reset
    LFI_ERROR_BUSY,        // another thread is using the sandbox
    LFI_ERROR_POINTER,     // the range is not accessible guest memory, or the string is too long
    LFI_ERROR_FULL,        // the guest has no memory, or no callback, left
} lfi_error_kind;

typedef enum {
    LFI_TRAP_NONE,           // the error is not a trap
    LFI_TRAP_MEMORY,         // a bad load or store
    LFI_TRAP_STACK_OVERFLOW, // of the guest's stack, or of nested calls
    LFI_TRAP_JUMP,           // to what is not code, or to a callback that is not in use
    LFI_TRAP_INSTRUCTION,    // an illegal instruction, or one that is meant to trap
    LFI_TRAP_ARITHMETIC,
    LFI_TRAP_ABORT,
    LFI_TRAP_SIGNAL, // any other signal that the guest raised
} lfi_trap;

// For a host function to return. Never NULL.
lfi_error *lfi_error_new(const char *message);

lfi_error_kind lfi_error_get_kind(const lfi_error *error);
// The cause. It does not repeat the caller's arguments. The error owns the string.
const char *lfi_error_message(const lfi_error *error);
lfi_trap lfi_error_trap(const lfi_error *error);
// For LFI_ERROR_EXITED, the status. Otherwise 0.
int lfi_error_exit_status(const lfi_error *error);
// For a trap, the signal that would have ended a Linux process. Otherwise 0.
int lfi_error_signal(const lfi_error *error);
// For a trap, the guest address that faulted, where there is one. Otherwise 0.
uint32_t lfi_error_address(const lfi_error *error);
// If a guest was stopped, one line for each of its frames. Otherwise "". The error owns the string.
const char *lfi_error_backtrace(const lfi_error *error);
void lfi_error_free(lfi_error *error);

// Engines and modules -----------------------------------------------------------------------------

// Fails on an ARM64 machine with Cortex-A53 erratum 843419, which could let a guest out.
lfi_error *lfi_engine_new(lfi_engine **result);
void lfi_engine_free(lfi_engine *engine);

// From now on the engine also loads, and its guests can execve, programs that were built with
// -flfi-sandbox=stores. Such a guest can read all of this process, other sandboxes included.
void lfi_engine_allow_stores_only(lfi_engine *engine);

// For a host that runs each program once. Programs that it loads from now on start sooner in their
// first sandbox. A second sandbox, a fork or a reset may then have to verify the program again, and
// can fail for want of a descriptor or of memfd_create. Libraries are not affected.
void lfi_engine_defer_sharing(lfi_engine *engine);

// Each copies a program and verifies the copy. Later changes to the original have no effect.
// A program for another architecture than this one is rejected.
lfi_error *lfi_module_from_file(lfi_engine *engine, const char *path, lfi_module **result);
lfi_error *lfi_module_from_bytes(lfi_engine *engine, const void *bytes, size_t size,
                                 lfi_module **result);
void lfi_module_free(lfi_module *module);

// Sandboxes ---------------------------------------------------------------------------------------

// A new sandbox has no streams and no files. Set it up. Then run it once if it is a program, or
// call it if it is a library.
lfi_error *lfi_sandbox_new(lfi_module *module, lfi_sandbox **result);
// Runs none of the guest's code. In a host function, calls in progress fail as it returns to them,
// and the outermost frees the sandbox. If another thread is in a call, interrupts it and waits.
void lfi_sandbox_free(lfi_sandbox *sandbox);

// One pointer of the host's, NULL at first.
void lfi_sandbox_set_data(lfi_sandbox *sandbox, void *data);
void *lfi_sandbox_data(const lfi_sandbox *sandbox);

// From any thread, at any time: stops the guest, and does not wait. The call or run in progress, or
// else the next, fails with LFI_ERROR_INTERRUPTED. Only a reset undoes it.
void lfi_sandbox_interrupt(lfi_sandbox *sandbox);

// Each holds for all of a sandbox's processes together.
typedef enum {
    LFI_LIMIT_MEMORY = 1,  // accessible bytes, with programs, stacks and pipes; default: 4 GiB
    LFI_LIMIT_NANOSECONDS, // wall-clock time of a run or outermost call; default: 0, for no limit
    LFI_LIMIT_DESCRIPTORS, // in each process, and of the host's in all; default: 256
    LFI_LIMIT_MAPPINGS,    // separate ranges of memory; default: 1024
    LFI_LIMIT_PROCESSES,   // with the first, and with those not yet waited for; default: 64
    LFI_LIMIT_THREADS,     // with each process's first; default: 256
} lfi_limit;

lfi_error *lfi_sandbox_set_limit(lfi_sandbox *sandbox, lfi_limit limit, uint64_t value);

// Lends `host_descriptor` as the guest's standard stream 0, 1 or 2. Keep it open until the run
// ends, or the sandbox is reset or freed. The sandbox never closes it.
lfi_error *lfi_sandbox_set_stream(lfi_sandbox *sandbox, int stream, int host_descriptor);

// Makes standard input a copy of these bytes.
lfi_error *lfi_sandbox_set_input(lfi_sandbox *sandbox, const void *bytes, size_t size);
// Makes stream 1 or 2 an empty buffer. Past `max_size` the guest's writes fail with ENOSPC.
lfi_error *lfi_sandbox_capture(lfi_sandbox *sandbox, int stream, size_t max_size);
// What that buffer holds, and then a zero byte; "" if there is none. It is valid until the guest
// next runs, or the stream is set again, or the sandbox is reset or freed.
const char *lfi_sandbox_output(const lfi_sandbox *sandbox, int stream, size_t *size);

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

typedef enum { LFI_LISTEN = 1, LFI_CONNECT } lfi_network_access;

// Lets the guest listen on exactly this address by TCP, or connect to it by TCP or UDP. It is
// numeric, as in "127.0.0.1:8080" or "[::1]:443". See docs/network.md.
lfi_error *lfi_sandbox_allow(lfi_sandbox *sandbox, lfi_network_access access, const char *address);

// Gives a program the terminal among its streams, if there is one, as a shell gives it to a job.
// The program can change its modes, and the end of the run restores them. If the first process
// stops after lfi_sandbox_signal has sent SIGTSTP, the host process stops too.
lfi_error *lfi_sandbox_give_terminal(lfi_sandbox *sandbox);

// Runs the program until its first process exits, and stores that one's exit status. Any other
// processes end with it. `arguments` and `environment` end with NULL, as for execve; NULL itself is
// an empty list. The program runs on this thread, and on more if it needs them, which the run ends.
lfi_error *lfi_sandbox_run(lfi_sandbox *sandbox, const char *const *arguments,
                           const char *const *environment, int *status);

typedef enum {
    LFI_FIRST_PROCESS = 1,
    LFI_FOREGROUND, // the process group that a terminal would signal: at first, every process
} lfi_recipient;

// From any thread or signal handler: sends a program a signal from 1 to 64, and does not wait. One
// that is sent before the run arrives as it starts. A library gets none.
void lfi_sandbox_signal(lfi_sandbox *sandbox, lfi_recipient recipient, int number);

typedef enum {
    LFI_REFUSED_LOOKUP = 1, // the guest looked for a path outside every grant
    LFI_REFUSED_CREATION,   // it tried to create one
    LFI_REFUSED_CHANGE,     // it tried to change something in a read-only grant
    LFI_REFUSED_PROGRAM,    // it tried to run an ELF file that is not a verified program
    LFI_REFUSED_LISTEN,     // for these two, the path is an address, as lfi_sandbox_allow takes it
    LFI_REFUSED_CONNECT,
} lfi_refusal;

// The last few guest paths that were refused, from index 0, the latest, until NULL. The C library's
// routine probes are left out. The sandbox owns the string, whose bytes the guest chose.
const char *lfi_sandbox_refused_path(const lfi_sandbox *sandbox, size_t index, lfi_refusal *why);

// Values ------------------------------------------------------------------------------------------

// An argument or a result. It does not know its type: read it as the type that the guest declared.
typedef struct {
    uint64_t bits;
} lfi_value;

// clang-format off
static inline lfi_value lfi_from_int(int64_t x) { lfi_value v = {(uint64_t)x}; return v; }
static inline lfi_value lfi_from_ptr(lfi_ptr x) { lfi_value v = {x.bits}; return v; }
static inline lfi_value lfi_from_float(float x) { lfi_value v = {0}; memcpy(&v, &x, 4); return v; }
static inline lfi_value lfi_from_double(double x) { lfi_value v; memcpy(&v, &x, 8); return v; }

// For a type narrower than 32 bits, cast the result of lfi_to_int32: its other bits are junk.
static inline int32_t lfi_to_int32(lfi_value v) { return (int32_t)v.bits; }
static inline int64_t lfi_to_int64(lfi_value v) { return (int64_t)v.bits; }
static inline lfi_ptr lfi_to_ptr(lfi_value v) { lfi_ptr x = {v.bits}; return x; }
static inline float lfi_to_float(lfi_value v) { float x; memcpy(&x, &v, 4); return x; }
static inline double lfi_to_double(lfi_value v) { double x; memcpy(&x, &v, 8); return x; }
// clang-format on

// Calling a library -------------------------------------------------------------------------------
//
// A signature is a letter for the result, then one for each argument in parentheses: "i(pl)".
//
//   i  an integer of up to 32 bits    p  a pointer    d  double
//   l  one of 64 bits                 f  float        v  no result

enum { LFI_MAX_ARGUMENTS = 48 };

// It serves for every sandbox of its module, and needs no freeing.
typedef struct {
    lfi_ptr address;
    uint64_t signature; // the number of arguments, unless there is a float or a double
} lfi_function;

// These look up an export of a module that was built with -flfi-library.
lfi_error *lfi_module_function(const lfi_module *module, const char *name, const char *signature,
                               lfi_function *result);
lfi_error *lfi_module_address(const lfi_module *module, const char *name, lfi_ptr *result);
// An address from lfi_module_address as this guest's own pointer to it. Only a stores-only guest's
// is another number.
lfi_ptr lfi_sandbox_pointer(const lfi_sandbox *sandbox, lfi_ptr address);

// For a function pointer that the guest gave. Calling a bad one is a trap.
lfi_error *lfi_function_at(lfi_ptr address, const char *signature, lfi_function *result);

// Runs the library's constructors, with lists as for lfi_sandbox_run. The first call or allocation
// does this, with empty lists, if you have not.
lfi_error *lfi_sandbox_start(lfi_sandbox *sandbox, const char *const *arguments,
                             const char *const *environment);

// The two ways in which lfi_sandbox_call, below, makes a call. The first is quicker. It is for up
// to four arguments and no float or double, and is given zeros for the others.
typedef struct {
    lfi_value result;
    lfi_error *error;
} lfi_outcome;
lfi_outcome lfi_sandbox_call_short(lfi_value a, lfi_value b, lfi_value c, lfi_value d,
                                   lfi_sandbox *sandbox, lfi_ptr function);
lfi_error *lfi_sandbox_call_any(lfi_sandbox *sandbox, lfi_function function,
                                const lfi_value *arguments, size_t count, lfi_value *result);

// `result` may be NULL. If the guest is stopped part-way, later calls fail with LFI_ERROR_STOPPED
// until a reset. Its memory can still be read.
static inline lfi_error *lfi_sandbox_call(lfi_sandbox *sandbox, lfi_function function,
                                          const lfi_value *arguments, size_t count,
                                          lfi_value *result) {
    if (count > 4 || function.signature != count)
        return lfi_sandbox_call_any(sandbox, function, arguments, count, result);
    const lfi_value zero = {0};
    lfi_outcome outcome =
        lfi_sandbox_call_short(count > 0 ? arguments[0] : zero, count > 1 ? arguments[1] : zero,
                               count > 2 ? arguments[2] : zero, count > 3 ? arguments[3] : zero,
                               sandbox, function.address);
    if (!outcome.error && result)
        *result = outcome.result;
    return outcome.error;
}

// In C, stands for `arguments, count`.
#define LFI_ARGUMENTS(...)                                                                         \
    (const lfi_value[]){__VA_ARGS__}, sizeof((const lfi_value[]){__VA_ARGS__}) / sizeof(lfi_value)

// Host functions ----------------------------------------------------------------------------------

// The guest chose the arguments. `*result` starts as zero. To stop the guest, return an error,
// which the call into it then returns. The function may use, call or free any sandbox, but not
// reset or snapshot one that is in a call. It must return: no longjmp, exception or cancellation.
// If it switches coroutines, it must return on its own thread, and after any call that began there
// meanwhile, or the process aborts.
typedef lfi_error *lfi_host_function(lfi_sandbox *sandbox, const lfi_value *arguments,
                                     lfi_value *result, void *data);

typedef struct {
    const char *name;
    const char *signature;
    lfi_host_function *function;
    void *data;
} lfi_import;

// Gives a library its imports: once, before its first sandbox. The error names those that are
// missing. Entries that it does not import are ignored.
lfi_error *lfi_module_link(lfi_module *module, const lfi_import *imports, size_t count);

// Makes a function pointer for the guest. It lasts until it is freed or the sandbox is reset.
lfi_error *lfi_sandbox_new_callback(lfi_sandbox *sandbox, const char *signature,
                                    lfi_host_function *function, void *data, lfi_ptr *result);
// A hostile library may give two callbacks one address. This then frees both.
lfi_error *lfi_sandbox_free_callback(lfi_sandbox *sandbox, lfi_ptr callback);

// Guest memory ------------------------------------------------------------------------------------

// These call the library's malloc and free. The block is checked, and holds `bytes` unless NULL.
lfi_error *lfi_sandbox_allocate(lfi_sandbox *sandbox, const void *bytes, size_t size,
                                lfi_ptr *result);
lfi_error *lfi_sandbox_deallocate(lfi_sandbox *sandbox, lfi_ptr block);

// Each copies everything, or nothing.
lfi_error *lfi_sandbox_read(lfi_sandbox *sandbox, void *destination, lfi_ptr source, size_t size);
lfi_error *lfi_sandbox_write(lfi_sandbox *sandbox, lfi_ptr destination, const void *source,
                             size_t size);

// Copies a string of at most `max_length` bytes, and its terminator. The caller frees it.
lfi_error *lfi_sandbox_read_string(lfi_sandbox *sandbox, lfi_ptr source, size_t max_length,
                                   char **result);

// A host pointer to the range, with no copy. It is valid only until the guest next runs, on any
// thread, or the sandbox is reset or freed. Writing through it while the guest runs can let the
// guest out.
lfi_error *lfi_sandbox_borrow(lfi_sandbox *sandbox, lfi_ptr address, size_t size, lfi_access access,
                              void **result);

// Snapshots ---------------------------------------------------------------------------------------

// Records the sandbox's memory, callbacks, limits, grants, addresses and working directory, but not
// its streams or data. It starts a library first, if need be. The sandbox must not be stopped or in
// a call, or have a file open. A program must not have run. The stack's dead part is left out.
lfi_error *lfi_snapshot_new(lfi_sandbox *sandbox, lfi_snapshot **result);
void lfi_snapshot_free(lfi_snapshot *snapshot);

// The sandbox shares the snapshot's pages until it writes to them. None of its code runs before
// the first call, which reseeds it.
lfi_error *lfi_sandbox_from_snapshot(lfi_snapshot *snapshot, lfi_sandbox **result);

// Makes the guest as it was when the sandbox was made, from its module or its snapshot. Limits,
// grants and data stay. Every descriptor is closed, so set the streams again.
lfi_error *lfi_sandbox_reset(lfi_sandbox *sandbox);

// Debugging and profiling -------------------------------------------------------------------------

typedef enum {
    LFI_EVENT_CALL = 1, // a thread begins runtime call `number`
    LFI_EVENT_RETURN,   // the call is over. Those that end a thread or a program have none.
    LFI_EVENT_SIGNAL,   // a handler is about to run for signal `number`
    LFI_EVENT_EXIT,     // the process has ended, and `result` is its status as wait gives it
} lfi_event_kind;

typedef struct {
    lfi_event_kind kind;
    int process;
    int thread;
    uint64_t number;
    const char *name; // of the call, or NULL if the runtime does not serve it
    uint64_t arguments[6];
    int64_t result; // of the call, or a negated errno. -512 means that it will begin again.
} lfi_event;

// It runs on any of the run's threads, and on several at once, with the default floating-point
// modes. It must use no other function of liblfi than lfi_event_read.
typedef void lfi_tracer(const lfi_event *event, void *data);

// Tells `tracer` what a program does, in its next run only. NULL turns that off.
lfi_error *lfi_sandbox_trace(lfi_sandbox *sandbox, lfi_tracer *tracer, void *data);

// For a tracer: copies the memory of the event's process. Returns whether all was readable.
int lfi_event_read(const lfi_event *event, void *destination, lfi_ptr source, size_t size);

// Gives the next sandbox of a module the slot at address zero, where a guest's pointers are real
// addresses. A stray pointer of the host's could now land in it: use this only to debug or profile.
// Attach a debugger only for a guest that you would run natively, since breakpoints at the guest's
// symbols can undo its guards. Fails if anything lies in the first 4 GiB, as a non-PIE executable
// does.
lfi_error *lfi_engine_reserve_slot_zero(lfi_engine *engine);

// Before a run, gives the sandbox a copy of its text that perf will look up in /tmp/perf-PID.map,
// and makes the lines for that file. The caller frees them. After a failure the sandbox may not
// run.
lfi_error *lfi_sandbox_perf_map(lfi_sandbox *sandbox, char **result);

#ifdef __cplusplus
}
#endif

#endif
