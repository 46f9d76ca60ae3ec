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

static bool is_in_slot(const struct task *task, uintptr_t address) {
    return task && address - task->cpu.base < SLOT_SIZE;
}

static bool is_first_write(const struct task *task, int number, const siginfo_t *info) {
    uintptr_t address = (uintptr_t)info->si_addr;
    return number == SIGSEGV && info->si_code == SEGV_ACCERR && is_in_slot(task, address) &&
           protection_excuse_fault(task->memory, address - task->cpu.base);
}

static void on_guest_fault(struct task *task, int number, const siginfo_t *info, void *context) {
    if (is_first_write(task, number, info))
        return;
    task->fault = (struct fault){number, info->si_code, (uintptr_t)info->si_addr};
    if (working_for) {
        arch_signal_interrupt_guest(context, &task->cpu);
    } else {
        sandbox_end(task->sandbox, ENDED_BY_FAULT, number);
        arch_signal_leave_guest(context, &task->cpu);
    }
}

static void on_fault(int number, siginfo_t *info, void *context) {
    struct task *task = running;
    bool is_from_processor = info->si_code > 0;
    if (is_from_processor && arch_signal_recover(context))
        return;
    if (is_from_processor && is_in_slot(task, arch_signal_pc(context)))
        on_guest_fault(task, number, info, context);
    else if (!is_from_processor || !is_in_slot(task, (uintptr_t)info->si_addr) ||
             !arch_signal_fail_copy(context))
        signal_chain_pass_on(number, info, context);
}

// A worker misses no kick: it is in the guest, or has yet to check `is_kicked`, or is turned back.
static void on_kick(ucontext_t *context) {
    sandbox_check_deadline(working_for); // here, since the lock may be long in coming
    // One of the host's handlers is in the way, so have the kick come again once that returns.
    if (thread_is_on_signal_stack(arch_signal_stack_pointer(context))) {
        int saved_errno = errno;
        context->uc_sigmask.__val[0] |= SIGNAL_BIT(ARCH_DEADLINE_SIGNAL);
        watchdog_kick(this_thread->id);
        errno = saved_errno;
        return;
    }
    is_kicked = true;
    struct task *task = running;
    if (is_in_slot(task, arch_signal_pc(context)))
        arch_signal_interrupt_guest(context, &task->cpu);
    else
        arch_signal_turn_back(context);
}

static void on_watchdog(int number, siginfo_t *info, void *context) {
    struct task *task = running;
    if (!watchdog_sent(info)) {
        signal_chain_pass_on(number, info, context);
    } else if (working_for) {
        on_kick(context);
    } else if (task) {
        // In a runtime call this is enough: a blocked one gets EINTR, and each checks on return.
        sandbox_check_deadline(task->sandbox);
        if (sandbox_is_ending(task->sandbox) && is_in_slot(task, arch_signal_pc(context)))
            arch_signal_leave_guest(context, &task->cpu);
    }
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
