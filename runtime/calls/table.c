#include <sys/syscall.h>

#include "calls/calls.h"

static_assert(LAST_CALL_INDEX > SYS_epoll_pwait2, "no call of Linux's has that index");

// NOLINTBEGIN(bugprone-macro-parentheses)
#define INDEX(name) [SYS_##name == SYS_lfi_yield ? LAST_CALL_INDEX : SYS_##name]
#define HANDLER(name) INDEX(name) = call_##name,
#define NAME(name) INDEX(name) = #name,
#define MARK(name) INDEX(name) = true,
// NOLINTEND(bugprone-macro-parentheses)

call_handler *const call_handlers[LAST_CALL_INDEX + 1] = {RUNTIME_CALLS(HANDLER)
                                                              PROGRAM_CALLS(HANDLER)};
static const bool is_for_programs[LAST_CALL_INDEX + 1] = {PROGRAM_CALLS(MARK)};
static const char *const names[LAST_CALL_INDEX + 1] = {RUNTIME_CALLS(NAME) PROGRAM_CALLS(NAME)};

DEFINE_CALL(unknown) {
    return -ENOSYS;
}

call_handler *calls_for_library(uint64_t number) {
    return number < LAST_CALL_INDEX && !is_for_programs[number] ? calls_for_program(number)
                                                                : call_unknown;
}

const char *calls_name(uint64_t number) {
    if (number == SYS_lfi_yield)
        return names[LAST_CALL_INDEX];
    return number < LAST_CALL_INDEX ? names[number] : NULL;
}
