// Signals that the host has sent to a program, on their way to a worker. It takes no lock.
#ifndef LFI_MAILBOX_H
#define LFI_MAILBOX_H

#include <stdatomic.h>
#include <stdint.h>

#include "lfi.h"

struct mailbox {
    _Atomic uint64_t for_first_process, for_foreground;
    atomic_int thread; // the run's own, or 0
    atomic_bool was_kick_lost;
    atomic_int senders; // that may be about to kick it
};

// On the thread that runs the program. After closing, no more kicks are sent to it.
void mailbox_open(struct mailbox *mailbox);
void mailbox_close(struct mailbox *mailbox);

// With the lock.
void mailbox_deliver(lfi_sandbox *sandbox);

#endif
