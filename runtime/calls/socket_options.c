// The options that a guest may read or set. Any other gives ENOPROTOOPT.
#include <netinet/tcp.h>
#include <unistd.h>

#include "calls/calls.h"
#include "network/socket.h"

enum { TCP = 1, UDP = 2, PAIR = 4, LENT = 8, IP = TCP | UDP, OWN = IP | PAIR, ALL = OWN | LENT };

union value {
    int integer;
    struct linger linger;
    struct timeval time;
    struct ucred credentials;
};

// A lent stream's options are the host's too, so none may be set.
// clang-format off
static const struct option {
    int level;
    int name;
    socklen_t size;
    int readers;
    int writers;
} options[] = {
    // Facts about the socket.
    {SOL_SOCKET, SO_TYPE, sizeof(int), ALL, 0},
    {SOL_SOCKET, SO_DOMAIN, sizeof(int), ALL, 0},
    {SOL_SOCKET, SO_PROTOCOL, sizeof(int), ALL, 0},
    {SOL_SOCKET, SO_ACCEPTCONN, sizeof(int), ALL, 0},
    {SOL_SOCKET, SO_ERROR, sizeof(int), OWN, 0},                // reading clears it
    {SOL_SOCKET, SO_PEERCRED, sizeof(struct ucred), PAIR, 0},   // on a stream, a pid of the host's
    {IPPROTO_TCP, TCP_MAXSEG, sizeof(int), TCP | LENT, 0},

    {SOL_SOCKET, SO_SNDBUF, sizeof(int), ALL, OWN},             // no more than was charged
    {SOL_SOCKET, SO_RCVBUF, sizeof(int), ALL, OWN},             // the same
    {SOL_SOCKET, SO_SNDTIMEO, sizeof(struct timeval), OWN, OWN}, // kept by the runtime
    {SOL_SOCKET, SO_RCVTIMEO, sizeof(struct timeval), OWN, OWN}, // the same
    {SOL_SOCKET, SO_LINGER, sizeof(struct linger), ALL, TCP},   // never so that close waits
    {SOL_SOCKET, SO_REUSEADDR, sizeof(int), ALL, TCP},          // only UDP's shares a port in use
    {IPPROTO_IPV6, IPV6_V6ONLY, sizeof(int), IP | LENT, IP},    // policy_bind has the last word

    // When packets go to the peer that it has already.
    {SOL_SOCKET, SO_KEEPALIVE, sizeof(int), ALL, IP},
    {IPPROTO_TCP, TCP_KEEPIDLE, sizeof(int), TCP | LENT, TCP},
    {IPPROTO_TCP, TCP_KEEPINTVL, sizeof(int), TCP | LENT, TCP},
    {IPPROTO_TCP, TCP_KEEPCNT, sizeof(int), TCP | LENT, TCP},
    {IPPROTO_TCP, TCP_NODELAY, sizeof(int), TCP | LENT, TCP},
    {IPPROTO_TCP, TCP_CORK, sizeof(int), TCP | LENT, TCP},
    {IPPROTO_TCP, TCP_QUICKACK, sizeof(int), TCP | LENT, TCP},
};
// clang-format on

// NULL unless this socket may use the option in that direction.
static const struct option *find_option(const struct open_file *file, int level, int name,
                                        enum direction direction) {
    int kind = socket_type_of(file) == SOCK_STREAM ? TCP : UDP;
    if (is_lent(file) || is_pair(file))
        kind = is_lent(file) ? LENT : PAIR;
    for (const struct option *option = options; option < options + sizeof options / sizeof *options;
         option++)
        if (option->level == level && option->name == name)
            return kind & (direction == READING ? option->readers : option->writers) ? option
                                                                                     : NULL;
    return NULL;
}

static bool is(const struct option *option, int name) {
    return option->level == SOL_SOCKET && option->name == name;
}

static bool is_timeout(const struct option *option) {
    return is(option, SO_RCVTIMEO) || is(option, SO_SNDTIMEO);
}

static bool is_buffer_size(const struct option *option) {
    return is(option, SO_RCVBUF) || is(option, SO_SNDBUF);
}

static enum direction direction_of(const struct option *option) {
    return is(option, SO_RCVTIMEO) || is(option, SO_RCVBUF) ? READING : WRITING;
}

// For a pair or an inert socket. Those not named here are 0.
static void get_without_host(const struct socket *socket, const struct option *option,
                             union value *value) {
    if (is(option, SO_TYPE))
        value->integer = socket->type;
    else if (is(option, SO_DOMAIN))
        value->integer = socket->family;
    else if (is(option, SO_PEERCRED))
        value->credentials = (struct ucred){socket->creator, geteuid(), getegid()};
    else if (is_buffer_size(option) && socket->family == AF_UNIX)
        value->integer = (int)socket->channels[direction_of(option)]->limit;
}

DEFINE_CALL(getsockopt) {
    struct open_file *file;
    int capacity, error = hold_socket(task, arg[0].integer, &file);
    if (!error)
        error = guest_read(task, &capacity, arg[4].pointer, sizeof capacity);
    if (error || capacity < 0)
        return error ? error : -EINVAL;
    const struct option *option = find_option(file, arg[1].integer, arg[2].integer, READING);
    if (!option)
        return -ENOPROTOOPT;

    const struct socket *socket = file->object;
    union value value = {.time = {0}};
    socklen_t size = option->size;
    if (is_timeout(option))
        value.time = to_timeval(socket->timeouts[direction_of(option)]);
    else if (file->host < 0)
        get_without_host(socket, option, &value);
    else if (getsockopt(file->host, option->level, option->name, &value, &size) != 0)
        return -errno;
    size = size < (socklen_t)capacity ? size : (socklen_t)capacity;
    error = guest_write(task, arg[3].pointer, &value, size);
    return error ? error : guest_write(task, arg[4].pointer, &size, sizeof size);
}

static int set_timeout(int64_t *timeout, struct timeval time) {
    if (time.tv_usec < 0 || time.tv_usec >= NANOSECONDS_PER_SECOND / MICROSECOND)
        return -EDOM;
    // A negative one has run out already.
    *timeout = time.tv_sec < 0
                   ? 1
                   : from_timespec((struct timespec){time.tv_sec, time.tv_usec * MICROSECOND});
    return 0;
}

// As on Linux, only the sender can make a pair hold less.
static void resize_pair(const struct socket *socket, enum direction direction, uint32_t size) {
    struct channel *channel = socket->channels[direction];
    if (direction == WRITING || size > channel->limit)
        channel_set_limit(channel, size > PIPE_BUF ? size : PIPE_BUF);
}

DEFINE_CALL(setsockopt) {
    struct open_file *file;
    int error = hold_socket(task, arg[0].integer, &file);
    if (error)
        return error;
    const struct option *option = find_option(file, arg[1].integer, arg[2].integer, WRITING);
    if (!option)
        return -ENOPROTOOPT;
    if (arg[4].integer < (int)option->size)
        return -EINVAL;
    union value value;
    if (guest_read(task, &value, arg[3].pointer, option->size) != 0)
        return -EFAULT;

    struct socket *socket = file->object;
    if (is_timeout(option))
        return set_timeout(&socket->timeouts[direction_of(option)], value.time);
    if (is(option, SO_LINGER) && value.linger.l_onoff && value.linger.l_linger)
        return -EPERM;
    if (is_inert(file)) // none can matter, and a server must get as far as naming its address
        return 0;
    // Linux doubles these.
    if (is_buffer_size(option) && (unsigned)value.integer > SOCKET_BUFFER_SIZE / 2)
        value.integer = SOCKET_BUFFER_SIZE / 2;
    if (!is_pair(file))
        return host_result(
            setsockopt(file->host, option->level, option->name, &value, option->size));
    resize_pair(socket, direction_of(option), 2 * value.integer);
    return 0;
}
