#include "host_signals.h"

#include <errno.h>
#include <pthread.h>

#include "clock.h"
#include "error.h"
#include "memory/protection.h"
#include "sandbox.h"
#include "signal_chain.h"
#include "watchdog.h"

static const int fault_signals[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
enum { FAULT_SIGNAL_COUNT = sizeof fault_signals / sizeof *fault_signals };

static sigset_t write_signals;
static int set_up_errno;

static bool is_in_slot(const lfi_sandbox *sandbox, uintptr_t address) {
    return address - (uintptr_t)sandbox->base < SLOT_SIZE;
}

static bool is_first_write(lfi_sandbox *sandbox, int number, const siginfo_t *info) {
    uintptr_t address = (uintptr_t)info->si_addr;
    return number == SIGSEGV && info->si_code == SEGV_ACCERR && is_in_slot(sandbox, address) &&
           protection_excuse_fault(&sandbox->memory, address - (uintptr_t)sandbox->base);
}

static void on_fault(int number, siginfo_t *info, void *context) {
    lfi_sandbox *sandbox = running;
    bool is_from_processor = info->si_code > 0;
    if (is_from_processor && arch_signal_recover(context))
        return;
    if (sandbox && is_from_processor) {
        if (is_in_slot(sandbox, arch_signal_pc(context))) {
            if (is_first_write(sandbox, number, info))
                return;
            sandbox_end(sandbox, sandbox->memory.is_lost ? ENDED_BY_HOST_FAILURE : ENDED_BY_FAULT,
                        number);
            sandbox->ending.fault_code = info->si_code;
            sandbox->ending.address = (uintptr_t)info->si_addr;
            arch_signal_leave_guest(context, &sandbox->cpu);
            return;
        }
        if (is_in_slot(sandbox, (uintptr_t)info->si_addr) && arch_signal_fail_copy(context))
            return;
    }
    signal_chain_pass_on(number, info, context);
}

static void on_watchdog(int number, siginfo_t *info, void *context) {
    if (!watchdog_sent(info)) {
        signal_chain_pass_on(number, info, context);
        return;
    }
    lfi_sandbox *sandbox = running;
    if (!sandbox)
        return;
    // In a runtime call this is enough: a blocked call gets EINTR, and every call checks on return.
    sandbox_check_deadline(sandbox);
    if (sandbox_is_ending(sandbox) && is_in_slot(sandbox, arch_signal_pc(context)))
        arch_signal_leave_guest(context, &sandbox->cpu);
}

sigset_t host_signals_claimed(void) {
    sigset_t claimed = {0};
    sigaddset(&claimed, ARCH_DEADLINE_SIGNAL);
    for (size_t i = 0; i < FAULT_SIGNAL_COUNT; i++)
        sigaddset(&claimed, fault_signals[i]);
    return claimed;
}

static void set_up(void) {
    sigaddset(&write_signals, SIGPIPE);
    sigaddset(&write_signals, SIGXFSZ);

    struct sigaction action = {.sa_sigaction = on_watchdog,
                               .sa_mask = host_signals_claimed(),
                               .sa_flags = SA_SIGINFO | SA_ONSTACK};
    if (!signal_chain_claim(ARCH_DEADLINE_SIGNAL, &action))
        set_up_errno = errno;
    action.sa_sigaction = on_fault;
    for (size_t i = 0; i < FAULT_SIGNAL_COUNT; i++)
        if (!signal_chain_claim(fault_signals[i], &action))
            set_up_errno = errno;
}

lfi_error *host_signals_install(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up);
    signal_chain_adopt_handlers();
    errno = set_up_errno;
    return errno ? error_from_errno(LFI_ERROR_HOST, "install signal handlers") : NULL;
}

void host_signals_block_write_signals(sigset_t *previous) {
    real_sigmask(SIG_BLOCK, &write_signals, previous);
}

int host_signals_take_write_signal(void) {
    int number = sigtimedwait(&write_signals, NULL, &(struct timespec){0});
    return number > 0 ? number : 0;
}
