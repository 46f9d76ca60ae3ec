// Runtime calls have the numbers, arguments and structures of the host's Linux system calls.
//
// A handler returns its result or a negated errno. It copies what it needs from the guest once, and
// checks the copy. It must run no x87 instruction, so no long double: see transition.S.
#ifndef LFI_CALLS_H
#define LFI_CALLS_H

#include <errno.h>

#include "calls/table.h"
#include "guest_memory.h"
#include "sandbox.h"

enum { CALL_ARGUMENTS = 6, GUEST_PID = 1, CLOCK_TICKS_PER_SECOND = 100 };

// One register, read as the type that Linux gives that argument.
typedef union {
    uint64_t word;
    int64_t offset;
    int integer;
    lfi_ptr pointer;
} call_argument;

#define DEFINE_CALL(name)                                                                          \
    long call_##name(__attribute__((unused)) lfi_sandbox *sandbox,                                 \
                     __attribute__((unused)) const call_argument *arg)
#define DECLARE_CALL(name) DEFINE_CALL(name);
RUNTIME_CALLS(DECLARE_CALL)

long calls_serve(lfi_sandbox *sandbox, uint64_t number, const call_argument *arguments);

// The result of a C library call, as the kernel would give it.
static inline long host_result(long result) {
    return result < 0 ? -errno : result;
}

// Around a write or a truncation: a signal that it raises goes to the guest, and not to the host.
void begin_write(const lfi_sandbox *sandbox, sigset_t *mask);
void end_write(lfi_sandbox *sandbox, const sigset_t *mask, bool fell_short);
long resize_file(lfi_sandbox *sandbox, int host, off_t size);

// `arg` is as for poll or select. A NULL `timeout` waits for ever.
long poll_descriptors(lfi_sandbox *sandbox, const call_argument *arg, struct timespec *timeout);
long select_descriptors(lfi_sandbox *sandbox, const call_argument *arg, struct timespec *timeout);

// From now on the guest's processor time follows this thread's.
void start_processor_clock(lfi_sandbox *sandbox);
long sleep_until(const lfi_sandbox *sandbox, clockid_t clock, struct timespec deadline);

#endif
