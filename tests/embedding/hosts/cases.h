// What the hosts share. Each is a list of cases.
#ifndef HOST_CASES_H
#define HOST_CASES_H

#include "../../runtime/cases.h"
#include "../../runtime/hosts/host.h"

#define AT(address) ((lfi_ptr){(address)})

// Guest addresses: of the text, of nothing, and of nothing until a case maps it.
#define TEXT 0x200000L
#define WILD 0xe0000000L
#define AREA 0x80000000L

// Errors. Each of these frees the error.
void check_error_at(lfi_error *error, lfi_error_kind kind, lfi_trap trap, const char *text,
                    int line);
#define REFUSED(call, kind) REFUSED_WITH(call, kind, "")
#define REFUSED_WITH(call, kind, text)                                                             \
    check_error_at(call, LFI_ERROR_##kind, LFI_TRAP_NONE, text, __LINE__)
#define TRAPS(call, trap) check_error_at(call, LFI_ERROR_TRAP, LFI_TRAP_##trap, "", __LINE__)

// The engine and the module that the helpers use. They are freed when the case ends.
extern lfi_engine *engine;
extern lfi_module *module;
void use_module(const char *path);
void free_module_and_engine(void);

// The runtime takes quicker paths once one thread has used a sandbox many times, and the quickest
// for a short call to the sandbox that it last called. The environment chooses which a case meets:
// USES is how often this uses a sandbox, and AVOID_SHORT_CALLS sets the other.
lfi_sandbox *broken_in(lfi_sandbox *sandbox);
bool avoids_short_calls(void);

// Of `module`, which is servant.lfi by default. Each sandbox is broken in.
lfi_sandbox *fresh(void);
lfi_sandbox *just_called(void);
lfi_snapshot *snapshot_of(lfi_sandbox *sandbox);
lfi_sandbox *instance_of(lfi_snapshot *snapshot);
lfi_function function_named(const char *name, const char *signature);
long address_of(const char *name);

// These declare a variable that is freed as its scope ends.
void free_sandbox_at(lfi_sandbox **sandbox);
void free_snapshot_at(lfi_snapshot **snapshot);
#define SANDBOX __attribute__((cleanup(free_sandbox_at))) lfi_sandbox *
#define SNAPSHOT __attribute__((cleanup(free_snapshot_at))) lfi_snapshot *

// Calls to exports that take and return longs. TRY gives the error, and CALL the result.
lfi_error *try_call(lfi_sandbox *sandbox, const char *name, const long *words, size_t count,
                    long *result);
long call_at(lfi_sandbox *sandbox, const char *name, const long *words, size_t count, int line);
#define LONGS(...) (long[]){0, __VA_ARGS__} + 1, COUNT(((long[]){0, __VA_ARGS__})) - 1
#define TRY(sandbox, name, ...) try_call(sandbox, #name, LONGS(__VA_ARGS__), NULL)
#define CALL(sandbox, name, ...) call_at(sandbox, #name, LONGS(__VA_ARGS__), __LINE__)

// The guest makes a system call. A failure gives the negative error number.
#define SYSTEM(sandbox, name, ...)                                                                 \
    call_at(sandbox, "system_call", (long[7]){SYS_##name, __VA_ARGS__}, 7, __LINE__)
#define TRY_SYSTEM(sandbox, name, ...)                                                             \
    try_call(sandbox, "system_call", (long[7]){SYS_##name, __VA_ARGS__}, 7, NULL)
void map_at(lfi_sandbox *sandbox, long address, long size, int protection);

// Guest memory, through the helpers of lfi.h.
long load_word(lfi_sandbox *sandbox, long address);
void store_word(lfi_sandbox *sandbox, long address, long value);
long guest_string(lfi_sandbox *sandbox, const char *text);
char *slot_base(lfi_sandbox *sandbox);

// A host function need not use all of its parameters.
#define UNUSED __attribute__((unused))
#define HOST_FUNCTION(name)                                                                        \
    static lfi_error *name(UNUSED lfi_sandbox *sandbox, UNUSED const lfi_value *arguments,         \
                           UNUSED lfi_value *result, UNUSED void *data)
// A guest's pointer to a `long (long)`.
long callback(lfi_sandbox *sandbox, lfi_host_function *function, void *data);
// Host functions: one returns twice its argument, and one posts the semaphore `data`.
lfi_host_function doubles, posts;

#endif
