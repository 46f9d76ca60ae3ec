#include "process/signals.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "process/family.h"
#include "process/life.h"
#include "process/scheduler.h"

enum { MAX_QUEUED_SIGNALS = 4096 };

#define HARMLESS                                                                                   \
    (SIGNAL_BIT(SIGCHLD) | SIGNAL_BIT(SIGCONT) | SIGNAL_BIT(SIGURG) | SIGNAL_BIT(SIGWINCH))
#define FAULTS                                                                                     \
    (SIGNAL_BIT(SIGSEGV) | SIGNAL_BIT(SIGBUS) | SIGNAL_BIT(SIGILL) | SIGNAL_BIT(SIGFPE) |          \
     SIGNAL_BIT(SIGTRAP))

struct queued_signal {
    struct queued_signal *next;
    siginfo_t info;
};

siginfo_t signal_info(int number, int code, const struct process *sender) {
    siginfo_t info;
    memset(&info, 0, sizeof info);
    info.si_signo = number;
    info.si_code = code;
    if (sender) {
        info.si_pid = sender->id;
        info.si_uid = geteuid();
    }
    return info;
}

// Pending signals ---------------------------------------------------------------------------------

// Past the limit a signal from kill, or from the runtime, still arrives, but without its details.
static int add(lfi_sandbox *sandbox, struct pending_signals *pending, const siginfo_t *info) {
    int number = info->si_signo;
    if (number < FIRST_QUEUED_SIGNAL && (pending->set & SIGNAL_BIT(number)))
        return 0;
    struct queued_signal *entry =
        sandbox->queued_signals < MAX_QUEUED_SIGNALS ? malloc(sizeof *entry) : NULL;
    if (!entry && number >= FIRST_QUEUED_SIGNAL && info->si_code == SI_QUEUE)
        return -EAGAIN;
    pending->set |= SIGNAL_BIT(number);
    if (!entry)
        return 0;
    sandbox->queued_signals++;
    entry->next = NULL;
    memcpy(&entry->info, info, sizeof *info);
    struct queued_signal **end = &pending->queue;
    while (*end)
        end = &(*end)->next;
    *end = entry;
    return 0;
}

// Where the oldest entry for one of `set` is, from `place` on.
static struct queued_signal **find(struct queued_signal **place, uint64_t set) {
    while (*place && !(set & SIGNAL_BIT((*place)->info.si_signo)))
        place = &(*place)->next;
    return place;
}

static void drop(lfi_sandbox *sandbox, struct queued_signal **place) {
    struct queued_signal *entry = *place;
    *place = entry->next;
    free(entry);
    sandbox->queued_signals--;
}

void signals_discard(lfi_sandbox *sandbox, struct pending_signals *pending, uint64_t set) {
    pending->set &= ~set;
    for (struct queued_signal **place = &pending->queue; *(place = find(place, set));)
        drop(sandbox, place);
}

static void discard_everywhere(struct process *process, uint64_t set) {
    signals_discard(process->sandbox, &process->signals.pending, set);
    FOR_EACH (struct task, task, &process->tasks, in_process)
        signals_discard(process->sandbox, &task->signals.pending, set);
}

static int first_of(uint64_t set) {
    return set ? __builtin_ctzll(set & FAULTS ? set & FAULTS : set) + 1 : 0;
}

// The task's own come first.
static struct pending_signals *source_of(struct task *task, uint64_t set) {
    return task->signals.pending.set & set ? &task->signals.pending
                                           : &task->process->signals.pending;
}

bool signals_take(struct task *task, uint64_t set, siginfo_t *info) {
    struct pending_signals *pending = source_of(task, set);
    int number = first_of(pending->set & set);
    if (!number)
        return false;
    *info = signal_info(number, SI_USER, NULL);
    struct queued_signal **place = find(&pending->queue, SIGNAL_BIT(number));
    if (*place) {
        memcpy(info, &(*place)->info, sizeof *info);
        drop(task->sandbox, place);
    }
    if (!*find(place, SIGNAL_BIT(number)))
        pending->set &= ~SIGNAL_BIT(number);
    return true;
}

siginfo_t *signals_find_from_timer(struct pending_signals *pending, int timer) {
    for (struct queued_signal *entry = pending->queue; entry; entry = entry->next)
        if (entry->info.si_code == SI_TIMER && entry->info.si_timerid == timer)
            return &entry->info;
    return NULL;
}

// Sending -----------------------------------------------------------------------------------------

static uint64_t without_effect(const struct process *process) {
    return process->signals.ignored | (HARMLESS & ~process->signals.handled);
}

static uint64_t wanted_by(const struct task *task) {
    return task->is_dying ? 0 : ~task->signals.blocked | task->signals.awaited;
}

// Does what a signal does as it is sent. Returns whether it should also become pending.
static bool take_effect(struct process *process, const struct task *recipient, int number) {
    uint64_t bit = SIGNAL_BIT(number);
    if (process->is_exiting)
        return false;
    if (number == SIGKILL) {
        process_end(process, SIGKILL, NULL);
        return false;
    }
    if (bit & STOPPING)
        discard_everywhere(process, SIGNAL_BIT(SIGCONT));
    if (number == SIGCONT) {
        discard_everywhere(process, STOPPING);
        process_continue(process);
    }
    return bit & (~without_effect(process) | recipient->signals.blocked);
}

static void alert_takers(struct process *process, uint64_t set) {
    FOR_EACH (struct task, task, &process->tasks, in_process) {
        if (!set)
            return;
        if (set & wanted_by(task))
            task_alert(task);
        set &= ~wanted_by(task);
    }
}

int signal_send_to_task(struct task *task, const siginfo_t *info) {
    if (!take_effect(task->process, task, info->si_signo))
        return 0;
    int error = add(task->sandbox, &task->signals.pending, info);
    if (wanted_by(task) & SIGNAL_BIT(info->si_signo))
        task_alert(task);
    return error;
}

int signal_send_to_process(struct process *process, const siginfo_t *info) {
    if (!take_effect(process, first_task(process), info->si_signo))
        return 0;
    int error = add(process->sandbox, &process->signals.pending, info);
    alert_takers(process, SIGNAL_BIT(info->si_signo));
    return error;
}

bool signal_send_to_group(lfi_sandbox *sandbox, int group, const siginfo_t *info) {
    for (struct process *process = &sandbox->process; process; process = process->next)
        if (process->group == group)
            signal_send_to_process(process, info);
    return process_in_group(sandbox, group);
}

void signal_raise(struct task *task, int number) {
    siginfo_t info = signal_info(number, SI_USER, task->process);
    signal_send_to_task(task, &info);
}

// Masks and actions -------------------------------------------------------------------------------

void signals_pass_on(struct task *task) {
    alert_takers(task->process, task->process->signals.pending.set & ~wanted_by(task));
}

void signals_set_blocked(struct task *task, uint64_t blocked) {
    uint64_t added = blocked & ~task->signals.blocked;
    uint64_t shared = task->process->signals.pending.set;
    task->signals.blocked = blocked & ~UNCATCHABLE;
    task->needs_attention |= ((task->signals.pending.set | shared) & ~task->signals.blocked) != 0;
    if (shared & added)
        signals_pass_on(task);
}

void signals_use_call_mask(struct task *task, uint64_t blocked) {
    if (!task->signals.has_call_mask)
        task->signals.blocked_after_call = task->signals.blocked;
    task->signals.has_call_mask = true;
    signals_set_blocked(task, blocked);
}

struct signal_action signals_action(const struct process *process, int number) {
    if (process->signals.actions)
        return process->signals.actions[number - 1];
    bool is_ignored = process->signals.ignored & SIGNAL_BIT(number);
    return (struct signal_action){.handler = is_ignored ? IGNORE_ACTION : DEFAULT_ACTION};
}

bool signals_set_action(struct process *process, int number, struct signal_action action) {
    struct process_signals *signals = &process->signals;
    if (!signals->actions && process->sandbox->system) {
        struct signal_action *actions = malloc(LAST_SIGNAL * sizeof *actions);
        if (!actions)
            return false;
        for (int i = 0; i < LAST_SIGNAL; i++)
            actions[i] = signals_action(process, i + 1);
        signals->actions = actions;
    }
    action.mask &= ~UNCATCHABLE;
    if (signals->actions)
        signals->actions[number - 1] = action;
    uint64_t bit = SIGNAL_BIT(number);
    signals->ignored = (signals->ignored & ~bit) | (action.handler == IGNORE_ACTION ? bit : 0);
    signals->handled = (signals->handled & ~bit) | (action.handler > IGNORE_ACTION ? bit : 0);
    if (bit & without_effect(process))
        discard_everywhere(process, bit);
    return true;
}

int signals_next_handled(struct task *task) {
    struct process *process = task->process;
    while (!process->is_exiting && !process->is_stopped && !task->is_dying) {
        uint64_t open = ~task->signals.blocked;
        int number = first_of(source_of(task, open)->set & open);
        if (!number || (process->signals.handled & SIGNAL_BIT(number)))
            return number;
        siginfo_t info;
        signals_take(task, SIGNAL_BIT(number), &info);
        if (SIGNAL_BIT(number) & without_effect(process))
            continue;
        if (!(SIGNAL_BIT(number) & STOPPING))
            process_end(process, number, task);
        else if (number == SIGSTOP || !group_is_orphaned(task->sandbox, process->group))
            process_stop(process, number);
    }
    return 0;
}
