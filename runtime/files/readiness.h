// Waiting until any of several files is ready, be they the runtime's own or the host's.
#ifndef LFI_READINESS_H
#define LFI_READINESS_H

#include <poll.h>

#include "files/descriptors.h"

enum { READABLE = POLLIN | POLLRDNORM, WRITABLE = POLLOUT | POLLWRNORM };

// The events that hold now, but for those that only its host descriptor can tell.
int file_own_events(const struct open_file *file);

// Waits for a held file's host descriptor. Returns the poll events that came, -EAGAIN if the call
// may not wait, or not any longer, or another result for the call to return.
long host_file_await(struct task *task, const struct open_file *file, enum direction direction);

struct watch {
    struct waiter waiter;
    struct task *task;
    struct open_file *file; // held. NULL if the number was not open, which is POLLNVAL.
    int label;              // the caller's
    int asked;              // of the host, which adds POLLHUP and POLLERR
    int wanted;             // the events that end the wait
    int found;              // of those
    bool is_muted;          // its host descriptor has a hang-up that is not wanted
};

// A call's set is its task->call.state, and goes when the call ends.
struct watch_set {
    int count, capacity;
    int extent; // the caller's
    struct watch watches[];
};

// These return 0 or -ENOMEM. Adding may move the set, and must be over before the first wait.
int watch_set_begin(struct task *task, int extent);
int watch_set_add(struct task *task, int number, int label, int asked, int wanted);

// Returns how many are ready, 0 at the call's deadline, or a result for the call to return.
long watch_set_wait(struct task *task);

#endif
