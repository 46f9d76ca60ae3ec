// A pipe is a channel, with one open file at each end.
#include <fcntl.h>
#include <poll.h>
#include <sys/auxv.h>

#include "calls/calls.h"
#include "files/anonymous.h"
#include "files/channel.h"

static long pipe_transfer(struct task *task, struct open_file *file, enum direction direction,
                          const struct guest_iovec *ranges, int count) {
    if (direction == READING)
        return channel_read(task, file->object, ranges, count, 0);
    return channel_write(task, file->object, ranges, count, 0);
}

static int pipe_poll(const struct open_file *file) {
    const struct channel *channel = file->object;
    if (file->access_mode == O_RDONLY)
        return (channel_has_data(channel) ? POLLIN | POLLRDNORM : 0) |
               (channel_is_shut(channel) ? POLLHUP : 0);
    return (channel_has_room(channel) ? POLLOUT | POLLWRNORM : 0) |
           (channel_is_shut(channel) ? POLLERR : 0);
}

static long pipe_ioctl(struct task *task, struct open_file *file, unsigned request,
                       lfi_ptr argument) {
    return channel_ioctl(task, file->object, request, argument);
}

static long resize(struct channel *channel, uint32_t wanted) {
    if (wanted > MAX_CHANNEL_LIMIT)
        return wanted > UINT32_C(1) << 31 ? -EINVAL : -EPERM;
    uint32_t limit = getauxval(AT_PAGESZ);
    while (limit < wanted)
        limit *= 2;
    if (limit < channel->size)
        return -EBUSY;
    channel_set_limit(channel, limit);
    return limit;
}

static long pipe_fcntl(struct task *task, struct open_file *file, int command, uint64_t argument) {
    (void)task;
    struct channel *channel = file->object;
    if (command == F_GETPIPE_SZ)
        return channel->limit;
    return command == F_SETPIPE_SZ ? resize(channel, argument) : -EINVAL;
}

static void pipe_release(struct open_file *file) {
    if (file->object)
        channel_close(file->object, file->access_mode == O_RDONLY ? READING : WRITING);
}

static const struct file_type pipe_type = {
    .transfer = pipe_transfer,
    .poll = pipe_poll,
    .ioctl = pipe_ioctl,
    .fcntl = pipe_fcntl,
    .status = anonymous_file_status,
    .release = pipe_release,
    .format = S_IFIFO,
};

DEFINE_CALL(pipe2) {
    int flags = arg[1].integer;
    if (flags & ~(O_CLOEXEC | O_NONBLOCK))
        return -EINVAL;
    struct open_file *ends[2];
    int error = anonymous_file_new(task, &pipe_type, -1, flags | O_RDONLY, &ends[READING]);
    if (error)
        return error;
    error = anonymous_file_new(task, &pipe_type, -1, flags | O_WRONLY, &ends[WRITING]);
    if (!error) {
        ends[WRITING]->id = ends[READING]->id;
        ends[READING]->object = ends[WRITING]->object =
            channel_new(ends[READING], ends[WRITING], false);
        if (ends[READING]->object)
            return anonymous_pair_install(task, ends, flags, arg[0].pointer);
        open_file_release(ends[WRITING]);
    }
    open_file_release(ends[READING]);
    return error ? error : -ENOMEM;
}
