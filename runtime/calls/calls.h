// Runtime calls have the numbers, arguments and structures of the host's Linux system calls.
//
// A handler returns its result or a negated errno. It copies what it needs from the guest once, and
// checks the copy. It holds the sandbox's lock (process/lock.h), and never blocks while it does
// (process/waiting.h). It must run no x87 instruction, so no long double: see transition.S.
#ifndef LFI_CALLS_H
#define LFI_CALLS_H

#include <errno.h>

#include "calls/table.h"
#include "guest_memory.h"
#include "sandbox.h"

enum { CALL_ARGUMENTS = 6, CLOCK_TICKS_PER_SECOND = 100 };

// One register, read as the type that Linux gives that argument.
typedef union {
    uint64_t word;
    int64_t offset;
    int integer;
    lfi_ptr pointer;
} call_argument;

#define DEFINE_CALL(name)                                                                          \
    long call_##name(__attribute__((unused)) struct task *task,                                    \
                     __attribute__((unused)) const call_argument *arg)
#define DECLARE_CALL(name) DEFINE_CALL(name);
RUNTIME_CALLS(DECLARE_CALL)
PROGRAM_CALLS(DECLARE_CALL)

// Serves the call as another.
// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define FORWARD(name, ...) call_##name(task, (const call_argument[CALL_ARGUMENTS]){__VA_ARGS__})

// The result of a C library call, as the kernel would give it.
static inline long host_result(long result) {
    return result < 0 ? -errno : result;
}

// Sets task->call.deadline, unless an earlier try did, from the guest's timespec at `time`. That is
// an interval, or with `is_absolute` a time on `clock`. Returns 0 or a negated errno.
int call_read_deadline(struct task *task, lfi_ptr time, clockid_t clock, bool is_absolute);

static inline bool call_has_timed_out(const struct task *task) {
    return task->call.deadline && !time_until(task->call.deadline);
}

#endif
