#include "process/mailbox.h"

#include <sched.h>

#include "process/family.h"
#include "process/system.h"
#include "watchdog.h"

void lfi_sandbox_signal(lfi_sandbox *sandbox, lfi_recipient recipient, int number) {
    struct mailbox *mailbox = &sandbox->mailbox;
    if (number < 1 || number > LAST_SIGNAL)
        return;
    int saved_errno = errno;
    mailbox->senders++;
    _Atomic uint64_t *set =
        recipient == LFI_FOREGROUND ? &mailbox->for_foreground : &mailbox->for_first_process;
    bool is_new = !(atomic_fetch_or(set, SIGNAL_BIT(number)) & SIGNAL_BIT(number));
    int thread = mailbox->thread;
    if (thread && (is_new || atomic_exchange(&mailbox->was_kick_lost, false)) &&
        !watchdog_kick(thread))
        mailbox->was_kick_lost = true;
    mailbox->senders--;
    errno = saved_errno;
}

void mailbox_open(struct mailbox *mailbox) {
    mailbox->thread = this_thread->id;
}

void mailbox_close(struct mailbox *mailbox) {
    mailbox->thread = 0;
    while (mailbox->senders)
        sched_yield();
}

static void deliver(lfi_sandbox *sandbox, _Atomic uint64_t *box, bool is_for_foreground) {
    for (uint64_t set = *box ? atomic_exchange(box, 0) : 0; set; set &= set - 1) {
        int number = __builtin_ctzll(set) + 1;
        siginfo_t info = signal_info(number, is_for_foreground ? SI_KERNEL : SI_USER, NULL);
        int group = sandbox->terminal.foreground_group;
        // A stop that is meant for one of a shell's jobs is not meant for the shell.
        if (number == SIGTSTP && (!is_for_foreground || group == sandbox->process.group))
            sandbox->system->host_wants_stop = true;
        if (is_for_foreground)
            signal_send_to_group(sandbox, group, &info);
        else
            signal_send_to_process(&sandbox->process, &info);
    }
}

void mailbox_deliver(lfi_sandbox *sandbox) {
    deliver(sandbox, &sandbox->mailbox.for_first_process, false);
    deliver(sandbox, &sandbox->mailbox.for_foreground, true);
    process_stop_host_too(&sandbox->process);
}
