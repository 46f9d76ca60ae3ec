// Sockets, their addresses and their connections.
#include "calls/calls.h"
#include "network/policy.h"

enum { SOCKET_FLAGS = SOCK_CLOEXEC | SOCK_NONBLOCK };

DEFINE_CALL(socket) {
    int type = arg[1].integer;
    return host_socket_open(task, arg[0].integer, type & ~SOCKET_FLAGS, arg[2].integer,
                            type & SOCKET_FLAGS);
}

DEFINE_CALL(socketpair) {
    int type = arg[1].integer, protocol = arg[2].integer;
    if (arg[0].integer != AF_UNIX)
        return -EOPNOTSUPP;
    if (protocol != 0 && protocol != PF_UNIX)
        return -EPROTONOSUPPORT;
    return socket_pair_open(task, type & ~SOCKET_FLAGS, type & SOCKET_FLAGS, arg[3].pointer);
}

// For the calls that only a TCP or UDP socket serves.
static int hold_host_socket(struct task *task, int number, int error_for_pair,
                            struct open_file **file) {
    int error = hold_socket(task, number, file);
    if (error)
        return error;
    if (is_lent(*file))
        return -EPERM;
    return is_pair(*file) ? error_for_pair : 0;
}

DEFINE_CALL(bind) {
    struct open_file *file;
    struct socket_name name;
    int error = hold_host_socket(task, arg[0].integer, -EACCES, &file);
    if (!error)
        error = socket_name_read(task, arg[1].pointer, arg[2].integer, &name);
    return error ? error : policy_bind(file, &name);
}

DEFINE_CALL(connect) {
    struct open_file *file;
    struct socket_name name;
    int error = hold_host_socket(task, arg[0].integer, -EISCONN, &file);
    if (!error)
        error = socket_name_read(task, arg[1].pointer, arg[2].integer, &name);
    return error ? error : host_socket_connect(task, file, &name);
}

DEFINE_CALL(listen) {
    struct open_file *file;
    int error = hold_host_socket(task, arg[0].integer, -EINVAL, &file);
    return error ? error : host_socket_listen(file, arg[1].integer);
}

DEFINE_CALL(accept4) {
    struct open_file *file;
    int flags = arg[3].integer;
    int error = hold_host_socket(task, arg[0].integer, -EINVAL, &file);
    if (error || (flags & ~SOCKET_FLAGS))
        return error ? error : -EINVAL;
    struct socket_name peer = {0};
    long number = host_socket_accept(task, file, flags, &peer);
    if (number < 0 || !arg[1].pointer.bits)
        return number;
    error = socket_name_write(task, arg[1].pointer, arg[2].pointer, peer);
    if (error)
        descriptors_close(&task->process->descriptors, (int)number);
    return error ? error : number;
}

DEFINE_CALL(accept) {
    return FORWARD(accept4, arg[0], arg[1], arg[2]);
}

static long get_name(struct task *task, const call_argument *arg, bool is_of_peer) {
    struct open_file *file;
    int error = hold_socket(task, arg[0].integer, &file);
    if (error)
        return error;
    struct socket_name name = {.v6 = {.sin6_family = AF_UNIX}, .size = MAX_NAME_SIZE};
    if (is_inert(file) && is_of_peer)
        return -ENOTCONN;
    if (is_inert(file))
        name = endpoint_to_name(&(struct endpoint){0}, ((struct socket *)file->object)->family);
    else if (!is_pair(file) &&
             (is_of_peer ? getpeername : getsockname)(file->host, &name.any, &name.size) != 0)
        return -errno;
    return socket_name_write(task, arg[1].pointer, arg[2].pointer, name);
}

DEFINE_CALL(getsockname) {
    return get_name(task, arg, false);
}

DEFINE_CALL(getpeername) {
    return get_name(task, arg, true);
}

DEFINE_CALL(shutdown) {
    struct open_file *file;
    int how = arg[1].integer, error = hold_socket(task, arg[0].integer, &file);
    if (error)
        return error;
    // It would be shut for the host too, whose next write would raise SIGPIPE.
    if (is_lent(file))
        return -EPERM;
    if (how != SHUT_RD && how != SHUT_WR && how != SHUT_RDWR)
        return -EINVAL;
    if (!is_pair(file))
        return is_inert(file) ? -ENOTCONN : host_result(shutdown(file->host, how));
    const struct socket *socket = file->object;
    if (how != SHUT_WR)
        channel_shut(socket->channels[READING], READING);
    if (how != SHUT_RD)
        channel_shut(socket->channels[WRITING], WRITING);
    return 0;
}
