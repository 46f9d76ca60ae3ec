#include <pthread.h>
#include <sys/syscall.h>

#include "calls/calls.h"

typedef long call_handler(lfi_sandbox *sandbox, const call_argument *arguments);

#define TABLE_ENTRY(name) [SYS_##name] = call_##name,
static call_handler *const handlers[] = {RUNTIME_CALLS(TABLE_ENTRY)};

long calls_serve(lfi_sandbox *sandbox, uint64_t number, const call_argument *arguments) {
    if (number >= sizeof handlers / sizeof *handlers || !handlers[number]) {
        if (is_library(sandbox->module) && number - CALL_HOST_FUNCTION < MAX_HOST_FUNCTIONS)
            sandbox_end(sandbox, ENDED_BY_STALE_CALLBACK, SIGSEGV);
        return -ENOSYS;
    }
    // An interruption is the host's business: the guest has no handler that could have run.
    long result;
    int cancel_state = PTHREAD_CANCEL_DISABLE; // as it is throughout a program's run
    if (is_library(sandbox->module))
        pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    do
        result = handlers[number](sandbox, arguments);
    while (result == -EINTR && !sandbox_is_ending(sandbox));
    if (cancel_state != PTHREAD_CANCEL_DISABLE)
        pthread_setcancelstate(cancel_state, NULL);
    return result;
}
