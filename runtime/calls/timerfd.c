// A timerfd is the host's. That one never blocks, whatever the guest's flags: a read waits in
// ppoll.
#include <fcntl.h>
#include <sys/timerfd.h>
#include <unistd.h>

#include "calls/calls.h"
#include "files/anonymous.h"
#include "files/readiness.h"

static long timer_transfer(struct task *task, struct open_file *file, enum direction direction,
                           const struct guest_iovec *ranges, int count) {
    uint64_t expiries;
    if (direction == WRITING || count == 0 || ranges->size < sizeof expiries)
        return -EINVAL;
    long result;
    while ((result = host_result(read(file->host, &expiries, sizeof expiries))) == -EAGAIN) {
        result = host_file_await(task, file, READING);
        if (result < 0)
            return result;
    }
    return result > 0 && guest_write(task, ranges->base, &expiries, result) ? -EFAULT : result;
}

static const struct file_type timer_type = {.transfer = timer_transfer};

DEFINE_CALL(timerfd_create) {
    int clock = arg[0].integer, flags = arg[1].integer;
    if (flags & ~(TFD_CLOEXEC | TFD_NONBLOCK))
        return -EINVAL;
    if (clock == CLOCK_REALTIME_ALARM || clock == CLOCK_BOOTTIME_ALARM) // they would wake the host
        return -EPERM;
    if (clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC && clock != CLOCK_BOOTTIME)
        return -EINVAL;
    int host = timerfd_create(clock, TFD_NONBLOCK | TFD_CLOEXEC);
    if (host < 0)
        return -errno;
    struct open_file *file;
    int error = anonymous_file_new(task, &timer_type, host, flags | O_RDWR, &file);
    return error ? error : anonymous_file_install(task, file, flags);
}

// Its host descriptor, or a negated errno.
static int find_timer(const struct task *task, int number) {
    const struct open_file *file = descriptors_get(&task->process->descriptors, number);
    if (!file)
        return -EBADF;
    return file->type == &timer_type ? file->host : -EINVAL;
}

DEFINE_CALL(timerfd_settime) {
    int host = find_timer(task, arg[0].integer), flags = arg[1].integer;
    struct itimerspec setting, previous;
    if (guest_read(task, &setting, arg[2].pointer, sizeof setting) != 0)
        return -EFAULT;
    if (flags & ~(TFD_TIMER_ABSTIME | TFD_TIMER_CANCEL_ON_SET))
        return -EINVAL;
    if (host < 0)
        return host;
    if (timerfd_settime(host, flags, &setting, &previous) != 0)
        return -errno;
    return guest_write_optional(task, arg[3].pointer, &previous, sizeof previous);
}

DEFINE_CALL(timerfd_gettime) {
    int host = find_timer(task, arg[0].integer);
    struct itimerspec setting;
    if (host < 0)
        return host;
    if (timerfd_gettime(host, &setting) != 0)
        return -errno;
    return guest_write(task, arg[1].pointer, &setting, sizeof setting);
}
