// An eventfd is a counter inside the runtime.
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/syscall.h>

#include "calls/calls.h"
#include "files/anonymous.h"

#define MAX_COUNT (UINT64_MAX - 1)

struct counter {
    uint64_t count;
    bool is_semaphore;
};

static long counter_transfer(struct task *task, struct open_file *file, enum direction direction,
                             const struct guest_iovec *ranges, int count) {
    struct counter *counter = file->object;
    uint64_t amount = counter->is_semaphore ? 1 : counter->count;
    if (count == 0 || ranges->size < sizeof amount)
        return -EINVAL;
    if (direction == WRITING && guest_read(task, &amount, ranges->base, sizeof amount) != 0)
        return -EFAULT;
    if (amount > MAX_COUNT)
        return -EINVAL;
    if (direction == WRITING ? amount > MAX_COUNT - counter->count : counter->count == 0)
        return file->is_nonblocking ? -EAGAIN : task_wait(task, &file->changes);
    if (direction == READING && guest_write(task, ranges->base, &amount, sizeof amount) != 0)
        return -EFAULT;
    counter->count += direction == WRITING ? amount : -amount;
    wait_queue_wake(&file->changes);
    return sizeof amount;
}

static int counter_poll(const struct open_file *file) {
    const struct counter *counter = file->object;
    return (counter->count > 0 ? POLLIN : 0) | (counter->count < MAX_COUNT ? POLLOUT : 0);
}

static void counter_release(struct open_file *file) {
    free(file->object);
}

static const struct file_type counter_type = {
    .transfer = counter_transfer,
    .poll = counter_poll,
    .status = anonymous_file_status,
    .release = counter_release,
};

DEFINE_CALL(eventfd2) {
    int flags = arg[1].integer;
    if (flags & ~(EFD_CLOEXEC | EFD_NONBLOCK | EFD_SEMAPHORE))
        return -EINVAL;
    struct open_file *file;
    int error = anonymous_file_new(task, &counter_type, -1, (flags & EFD_NONBLOCK) | O_RDWR, &file);
    if (error)
        return error;
    struct counter *counter = file->object = malloc(sizeof *counter);
    if (!counter) {
        open_file_release(file);
        return -ENOMEM;
    }
    *counter = (struct counter){(uint32_t)arg[0].word, flags & EFD_SEMAPHORE};
    return anonymous_file_install(task, file, flags);
}

#ifdef SYS_eventfd
DEFINE_CALL(eventfd) {
    return FORWARD(eventfd2, arg[0]);
}
#endif
