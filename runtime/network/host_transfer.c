// Moving bytes through one of the host's sockets. No transfer blocks: a call waits in ppoll.
#include "calls/calls.h"
#include "files/host_io.h"
#include "files/readiness.h"
#include "network/policy.h"

// Leaves in `name` what to give the kernel. A datagram always names its destination: another thread
// may be connecting the socket anew, and Linux would read half of each address.
static int choose_destination(struct open_file *file, struct socket_name *name) {
    if (is_lent(file))
        return name->size ? -EPERM : 0;
    const struct socket *socket = file->object;
    if (socket->type == SOCK_STREAM) {
        name->size = 0; // as Linux ignores it
        return 0;
    }
    struct endpoint peer = socket->peer;
    int error = name->size  ? endpoint_from_name(name, socket->family, &peer)
                : peer.port ? 0
                            : -EDESTADDRREQ;
    return error ? error : policy_admit(file, peer, name);
}

// Leaves out the bytes that the call has moved already.
static long try_once(struct task *task, int host, enum direction direction,
                     struct message *message) {
    struct iovec vectors[message->count + 1];
    if (host_vectors(task, direction, message->ranges, message->count, task->call.progress,
                     UINT64_MAX, vectors) < 0)
        return -EFAULT;
    struct socket_name *name = &message->name;
    struct msghdr header = {.msg_iov = vectors, .msg_iovlen = message->count};
    header.msg_namelen = direction == READING ? MAX_NAME_SIZE : name->size;
    header.msg_name = header.msg_namelen ? &name->any : NULL;
    int flags = (message->flags & ~MSG_WAITALL) | MSG_DONTWAIT;
    if (direction == WRITING)
        return UNLOCKED(task, host_result(sendmsg(host, &header, flags | MSG_NOSIGNAL)));
    long result = UNLOCKED(task, host_result(recvmsg(host, &header, flags)));
    if (result >= 0) {
        name->size = header.msg_namelen;
        message->result_flags = header.msg_flags;
    }
    return result;
}

// Returns what stopped it, or 0. The count is in task->call.progress.
static long move(struct task *task, struct open_file *file, enum direction direction,
                 struct message *message) {
    bool waits_for_all = (message->flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL &&
                         socket_type_of(file) == SOCK_STREAM;
    uint64_t wanted = direction == WRITING || waits_for_all ? message_size(message) : 0;
    for (long events = 0;;) {
        long result = try_once(task, file->host, direction, message);
        // A UDP socket that is shut down says so only to poll.
        if (result == 0 || (result == -EAGAIN && (events & POLLRDHUP)))
            return 0;
        if (result < 0 && result != -EAGAIN)
            return result;
        task->call.progress += result > 0 ? result : 0;
        if (result > 0 && task->call.progress >= wanted)
            return 0;
        events = message->flags & MSG_DONTWAIT ? -EAGAIN : host_file_await(task, file, direction);
        // After a count, an error is for the next call to find.
        if (events < 0 || (task->call.progress && (events & POLLERR)))
            return events;
    }
}

long host_socket_transfer(struct task *task, struct open_file *file, enum direction direction,
                          struct message *message) {
    long result = direction == WRITING ? choose_destination(file, &message->name) : 0;
    if (result)
        return result;
    if (is_inert(file))
        return -ENOTCONN;
    if (is_lent(file)) // a datagram left unfinished would take in the host's next one
        message->flags &= ~MSG_MORE;
    result = move(task, file, direction, message);
    if (task->call.progress && (result != -EINTR || signals_next_handled(task)))
        return (long)task->call.progress;
    if (result == -EPIPE && !(message->flags & MSG_NOSIGNAL) && socket_type_of(file) == SOCK_STREAM)
        signal_raise(task, SIGPIPE);
    return result;
}
