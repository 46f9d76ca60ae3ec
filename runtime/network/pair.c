// Socket pairs. The kernel has no part in them.
#include <poll.h>
#include <stdlib.h>

#include "calls/calls.h"
#include "network/socket.h"

enum { PAIR_LIMIT = 208 << 10 }; // Linux's default, on which programs come to rely

// With datagrams there is no connection to end: only a socket's own shutdown ends its input.
static bool input_has_ended(const struct socket *socket) {
    const struct channel *input = socket->channels[READING];
    return socket->type == SOCK_DGRAM ? input->is_shut[READING] : channel_is_shut(input);
}

static long receive(struct task *task, struct open_file *file, struct message *message) {
    const struct socket *socket = file->object;
    struct channel *input = socket->channels[READING];
    if (socket->type == SOCK_STREAM)
        return channel_read(task, input, message->ranges, message->count,
                            message->flags & ~MSG_TRUNC);
    if (!channel_has_data(input) && !input_has_ended(socket))
        return channel_wait(task, file, message->flags);
    long length = channel_read(task, input, message->ranges, message->count,
                               (message->flags & ~MSG_WAITALL) | MSG_TRUNC);
    uint64_t room = message_size(message);
    if (length < 0 || (uint64_t)length <= room)
        return length;
    message->result_flags = MSG_TRUNC;
    return message->flags & MSG_TRUNC ? length : (long)room;
}

static long send_to_peer(struct task *task, const struct socket *socket,
                         const struct message *message) {
    struct channel *output = socket->channels[WRITING];
    if (message->name.size)
        return -EISCONN;
    if (socket->type == SOCK_DGRAM && !output->ends[READING])
        return -ECONNREFUSED;
    if (!channel_is_shut(output))
        return channel_write(task, output, message->ranges, message->count, message->flags);
    // Unlike a pipe, a socket raises no signal once it has sent some, and refuses an empty write.
    if (task->call.progress)
        return (long)task->call.progress;
    if (socket->type == SOCK_STREAM && !(message->flags & MSG_NOSIGNAL))
        signal_raise(task, SIGPIPE);
    return -EPIPE;
}

long socket_pair_transfer(struct task *task, struct open_file *file, enum direction direction,
                          struct message *message) {
    return direction == READING ? receive(task, file, message)
                                : send_to_peer(task, file->object, message);
}

static int poll_pair(const struct open_file *file) {
    const struct socket *socket = file->object;
    const struct channel *output = socket->channels[WRITING];
    int events = 0;
    if (channel_has_data(socket->channels[READING]) || input_has_ended(socket))
        events |= POLLIN | POLLRDNORM;
    if (input_has_ended(socket))
        events |= POLLRDHUP | (channel_is_shut(output) ? POLLHUP : 0);
    if (channel_has_room(output) || channel_is_shut(output))
        events |= POLLOUT | POLLWRNORM | POLLWRBAND;
    return events;
}

static long ioctl_pair(struct task *task, struct open_file *file, unsigned request,
                       lfi_ptr argument) {
    const struct socket *socket = file->object;
    return channel_ioctl(task, socket->channels[READING], request, argument);
}

static void release(struct open_file *file) {
    struct socket *socket = file->object;
    for (enum direction end = READING; socket && end <= WRITING; end++)
        if (socket->channels[end])
            channel_close(socket->channels[end], end);
    free(socket);
}

const struct file_type socket_pair_type = {
    .transfer = socket_read_or_write,
    .poll = poll_pair,
    .ioctl = ioctl_pair,
    .status = anonymous_file_status,
    .release = release,
    .format = S_IFSOCK,
};

static bool join(struct open_file *reader, struct open_file *writer) {
    struct socket *receiver = reader->object, *sender = writer->object;
    struct channel *channel = channel_new(reader, writer, sender->type != SOCK_STREAM);
    receiver->channels[READING] = sender->channels[WRITING] = channel;
    if (channel)
        channel_set_limit(channel, PAIR_LIMIT);
    return channel;
}

long socket_pair_open(struct task *task, int type, int flags, lfi_ptr result) {
    if (type != SOCK_STREAM && type != SOCK_DGRAM && type != SOCK_SEQPACKET)
        return -ESOCKTNOSUPPORT;
    struct socket socket = {.family = AF_UNIX, .type = type, .creator = task->process->id};
    struct open_file *files[2];
    int error = socket_new(task, &socket_pair_type, -1, socket, flags, &files[0]);
    if (error)
        return error;
    if (socket_new(task, &socket_pair_type, -1, socket, flags, &files[1]) == 0) {
        if (join(files[0], files[1]) && join(files[1], files[0]))
            return anonymous_pair_install(task, files, flags, result);
        open_file_release(files[1]);
    }
    open_file_release(files[0]);
    return -ENOMEM;
}
