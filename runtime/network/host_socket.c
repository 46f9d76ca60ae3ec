// Making TCP and UDP sockets, and connections.
#include <stdlib.h>
#include <unistd.h>

#include "calls/calls.h"
#include "charges.h"
#include "files/readiness.h"
#include "network/policy.h"

enum {
    HOST_FLAGS = SOCK_CLOEXEC | SOCK_NONBLOCK,
    SOCKET_CHARGE = 2 * SOCKET_BUFFER_SIZE,
    MAX_BACKLOG = 128, // the kernel keeps a buffer for each of these connections too
    ROUTE_PROBE_PORT = 65535,
};

static void release(struct open_file *file) {
    free(file->object);
}

const struct file_type host_socket_type = {.transfer = socket_read_or_write, .release = release};

// As Linux has it for a socket that is not connected.
static int poll_inert(const struct open_file *file) {
    return WRITABLE | (socket_type_of(file) == SOCK_STREAM ? POLLHUP : 0);
}

const struct file_type inert_socket_type = {
    .transfer = socket_read_or_write,
    .poll = poll_inert,
    .status = anonymous_file_status,
    .release = release,
    .format = S_IFSOCK,
};

// Asked beforehand, so that accept leaves a connection waiting rather than drop it.
static int check_room(struct task *task) {
    if (descriptors_find_free(&task->process->descriptors, 0) < 0)
        return -EMFILE;
    if (!allowance_has(&task->sandbox->budget.descriptors, 1))
        return -ENFILE;
    return can_charge(task->sandbox, FILE_CHARGE + SOCKET_CHARGE) ? 0 : -ENOMEM;
}

// It takes over `host`. With none, the socket is inert.
static long adopt(struct task *task, int host, struct socket socket, int flags) {
    struct open_file *file;
    int error = socket_new(task, host < 0 ? &inert_socket_type : &host_socket_type, host, socket,
                           flags, &file);
    if (!error && host >= 0)
        error = open_file_charge(file, SOCKET_CHARGE);
    return error ? error : anonymous_file_install(task, file, flags);
}

// Left alone, buffers grow to many megabytes. Accepted sockets inherit these.
static bool fix_buffers(int host) {
    const int half = SOCKET_BUFFER_SIZE / 2; // Linux doubles it
    return setsockopt(host, SOL_SOCKET, SO_SNDBUF, &half, sizeof half) == 0 &&
           setsockopt(host, SOL_SOCKET, SO_RCVBUF, &half, sizeof half) == 0;
}

long host_socket_open(struct task *task, int family, int type, int protocol, int flags) {
    if (family != AF_INET && family != AF_INET6)
        return -EAFNOSUPPORT;
    if (type != SOCK_STREAM && type != SOCK_DGRAM)
        return -ESOCKTNOSUPPORT;
    int only_protocol = type == SOCK_STREAM ? IPPROTO_TCP : IPPROTO_UDP;
    if (protocol != 0 && protocol != only_protocol)
        return -EPROTONOSUPPORT;
    struct socket fresh = {.family = family, .type = type};
    if (task->sandbox->addresses.count == 0)
        return adopt(task, -1, fresh, flags);
    int error = check_room(task);
    if (error)
        return error;
    int host = socket(family, type | HOST_FLAGS, only_protocol);
    if (host < 0)
        return -errno;
    if (!fix_buffers(host)) {
        close(host);
        return -ENOBUFS;
    }
    return adopt(task, host, fresh, flags);
}

long host_socket_listen(struct open_file *file, int backlog) {
    if (socket_type_of(file) != SOCK_STREAM)
        return -EOPNOTSUPP;
    int error = policy_check_listen(file);
    if (error)
        return error;
    return host_result(listen(file->host, (unsigned)backlog < MAX_BACKLOG ? backlog : MAX_BACKLOG));
}

long host_socket_accept(struct task *task, struct open_file *file, int flags,
                        struct socket_name *peer) {
    const struct socket *listener = file->object;
    if (is_inert(file))
        return -EINVAL;
    socket_start_timeout(task, file, READING);
    for (;;) {
        long result = check_room(task);
        peer->size = MAX_NAME_SIZE;
        if (result == 0)
            result = host_result(accept4(file->host, &peer->any, &peer->size, HOST_FLAGS));
        if (result >= 0) {
            struct socket socket = {.family = listener->family, .type = SOCK_STREAM};
            memcpy(socket.timeouts, listener->timeouts, sizeof socket.timeouts);
            return adopt(task, (int)result, socket, flags);
        }
        if (result == -EAGAIN)
            result = host_file_await(task, file, READING);
        if (result < 0)
            return result;
    }
}

// Asked again, Linux says how the attempt has gone. So a call that is made again carries on.
static long connect_stream(struct task *task, const struct open_file *file,
                           const struct socket_name *name) {
    socket_start_timeout(task, file, WRITING);
    for (;;) {
        long result = UNLOCKED(task, host_result(connect(file->host, &name->any, name->size)));
        if (result != -EINPROGRESS && result != -EALREADY)
            return result;
        if (result == -EINPROGRESS)
            task->call.progress = true; // this call began it
        long events = host_file_await(task, file, WRITING);
        if (events == -EAGAIN)
            return task->call.progress ? -EINPROGRESS : -EALREADY;
        if (events < 0)
            return events;
    }
}

// getaddrinfo connects UDP sockets to one port to learn of routes, and fails on EACCES. Connecting
// sends nothing, and each send is checked, so the kernel need not hear of it.
static bool is_route_probe(const struct open_file *file, const struct endpoint *peer) {
    return socket_type_of(file) == SOCK_DGRAM && peer->port == ROUTE_PROBE_PORT &&
           !allowed_addresses_have(&file->sandbox->addresses, LFI_CONNECT, peer);
}

long host_socket_connect(struct task *task, struct open_file *file,
                         const struct socket_name *name) {
    struct socket *socket = file->object;
    struct endpoint peer;
    int error = endpoint_from_name(name, socket->family, &peer);
    // Once the kernel has a peer, a probe would leave the socket with two. So it is refused.
    bool kernel_has_peer = socket->peer.port && !is_route_probe(file, &socket->peer);
    if (!error && (kernel_has_peer || !is_route_probe(file, &peer))) {
        struct socket_name checked;
        error = policy_admit(file, peer, &checked);
        if (error)
            return error;
        if (socket->type == SOCK_STREAM)
            return connect_stream(task, file, &checked);
        error = (int)host_result(connect(file->host, &checked.any, checked.size));
    }
    if (!error)
        socket->peer = peer;
    return error;
}
