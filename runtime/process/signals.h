// Guests' signals. They have nothing to do with the host's.
#ifndef LFI_SIGNALS_H
#define LFI_SIGNALS_H

#include <signal.h>
#include <stdbool.h>
#include <stdint.h>

#include "lfi.h"

struct process;
struct task;

enum { LAST_SIGNAL = 64, FIRST_QUEUED_SIGNAL = 32, DEFAULT_ACTION = 0, IGNORE_ACTION = 1 };

// In a set, signal n is bit n - 1.
#define SIGNAL_BIT(number) (UINT64_C(1) << ((number) - 1))
#define UNCATCHABLE (SIGNAL_BIT(SIGKILL) | SIGNAL_BIT(SIGSTOP))
#define STOPPING                                                                                   \
    (SIGNAL_BIT(SIGSTOP) | SIGNAL_BIT(SIGTSTP) | SIGNAL_BIT(SIGTTIN) | SIGNAL_BIT(SIGTTOU))

// As rt_sigaction takes it.
struct signal_action {
    uint64_t handler;
    uint64_t flags;
    uint64_t restorer;
    uint64_t mask;
};

// As sigaltstack takes it.
struct signal_stack {
    uint64_t address;
    int flags;
    int padding;
    uint64_t size;
};

// What a handler's frame holds besides the registers, and its return puts back.
struct signal_context {
    uint64_t blocked;
    struct signal_stack stack;
    uint64_t floor; // not in the frame, which must not go below it
};

struct pending_signals {
    uint64_t set;
    struct queued_signal *queue; // oldest first. A signal in the set may have no entry.
};

struct task_signals {
    uint64_t blocked;
    uint64_t blocked_after_call; // if has_call_mask
    uint64_t awaited;            // by rt_sigtimedwait
    struct pending_signals pending;
    struct signal_stack stack;
    bool has_call_mask;
};

struct process_signals {
    uint64_t ignored;
    uint64_t handled;
    struct signal_action *actions; // LAST_SIGNAL of them, or NULL if only `ignored` matters
    struct pending_signals pending;
};

// What a signal's sender is, for the handler. `sender` is NULL for the runtime.
siginfo_t signal_info(int number, int code, const struct process *sender);

// Each returns 0, or -EAGAIN if too many are queued.
int signal_send_to_task(struct task *task, const siginfo_t *info);
int signal_send_to_process(struct process *process, const siginfo_t *info);
// Returns whether the group has a member.
bool signal_send_to_group(lfi_sandbox *sandbox, int group, const siginfo_t *info);

// For a signal that the task's own call causes, such as SIGPIPE.
void signal_raise(struct task *task, int number);

// Blocks just these until the call ends, or until the handler that interrupts it returns.
void signals_use_call_mask(struct task *task, uint64_t blocked);

// The rest is for the scheduler, and for the calls on signals and processes.

void signals_set_blocked(struct task *task, uint64_t blocked);
// Fails only for want of memory.
bool signals_set_action(struct process *process, int number, struct signal_action action);
struct signal_action signals_action(const struct process *process, int number);

// The signal whose handler the task would run next, or 0. Default actions happen on the way.
int signals_next_handled(struct task *task);
// Takes one of `set` that is pending, if there is one.
bool signals_take(struct task *task, uint64_t set, siginfo_t *info);
// The one that this timer sent, if it is still pending.
siginfo_t *signals_find_from_timer(struct pending_signals *pending, int timer);
// Hands the process's pending signals to another task, once this one will not take them.
void signals_pass_on(struct task *task);
void signals_discard(lfi_sandbox *sandbox, struct pending_signals *pending, uint64_t set);

#endif
