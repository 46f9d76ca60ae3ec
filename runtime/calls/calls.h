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
DECLARE_CALL(unknown)

typedef long call_handler(struct task *task, const call_argument *arguments);
enum { LAST_CALL_INDEX = 511 }; // lfi_yield's. Each of the others has its number.
extern call_handler *const call_handlers[LAST_CALL_INDEX + 1];

// Each gives call_unknown for one that it does not serve.
call_handler *calls_for_library(uint64_t number);
static inline call_handler *calls_for_program(uint64_t number) {
    if (number >= LAST_CALL_INDEX)
        return number == SYS_lfi_yield ? call_lfi_yield : call_unknown;
    return call_handlers[number] ? call_handlers[number] : call_unknown;
}
// Or NULL.
const char *calls_name(uint64_t number);

// The open file with that number, or NULL. It lasts until the call ends, even if another thread
// closes it, and a retry gets the same one. A call may ask for MAX_HELD_FILES numbers.
static inline struct open_file *call_file(struct task *task, int number) {
    struct call *call = &task->call;
    for (int i = 0; i < call->held_count; i++)
        if (call->held_numbers[i] == number)
            return call->held[i];
    struct open_file *file = descriptors_get(&task->process->descriptors, number);
    if (!file || call->held_count == MAX_HELD_FILES)
        return NULL;
    file->references++;
    call->held_numbers[call->held_count] = number;
    return call->held[call->held_count++] = file;
}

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

static inline bool is_processor_clock(clockid_t clock) {
    return clock < 0 || clock == CLOCK_PROCESS_CPUTIME_ID || clock == CLOCK_THREAD_CPUTIME_ID;
}

// From now on a library's processor time follows this thread's.
void start_processor_clock(struct task *task);
// The processor time of all the tasks that it has had.
int64_t process_time(struct process *process);

static inline bool call_has_timed_out(const struct task *task) {
    return task->call.deadline && !time_until(task->call.deadline);
}

#endif
