// The calls on sockets. The guest connects only to itself.
#include "guest.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

// A size for the runtime to replace, which leaves it room to write too much.
static int *room(void) {
    static int size;
    size = sizeof more_out;
    return &size;
}

static void use_connection(long near, long far) {
    CALL(getsockname, near, more_out, room());
    CALL(getpeername, near, more_out, room());
    CALL(fstat, near, out);
    CALL(sendto, far, "abc", 3);
    CALL(recvfrom, near, out, sizeof out, 0, more_out, room());
    struct msghdr message = {.msg_iov = &(struct iovec){"defg", 4}, .msg_iovlen = 1};
    CALL(sendmsg, far, &message);
    static struct msghdr received;
    static struct iovec range = {out, sizeof out / 2};
    received = (struct msghdr){.msg_name = more_out,
                               .msg_namelen = sizeof more_out,
                               .msg_iov = &range,
                               .msg_iovlen = 1,
                               .msg_control = (char *)out + sizeof out / 2,
                               .msg_controllen = sizeof out / 2};
    CALL(recvmsg, near, &received);
    CALL(setsockopt, near, SOL_SOCKET, SO_RCVTIMEO, LONGS(100, 0), sizeof(struct timeval));
    static const int options[] = {SO_TYPE,   SO_DOMAIN,   SO_PROTOCOL,  SO_ACCEPTCONN,
                                  SO_ERROR,  SO_SNDBUF,   SO_RCVBUF,    SO_SNDTIMEO,
                                  SO_LINGER, SO_RCVTIMEO, SO_REUSEADDR, SO_KEEPALIVE};
    for (size_t i = 0; i < sizeof options / sizeof *options; i++)
        CALL(getsockopt, near, SOL_SOCKET, options[i], more_out, room());
    CALL(shutdown, far, SHUT_RDWR);
}

static long connect_to(const struct sockaddr_in *address) {
    long client = CALL(socket, AF_INET, SOCK_STREAM);
    CALL(connect, client, address, sizeof *address);
    return client;
}

void use_sockets(int port) {
    static const int types[] = {SOCK_STREAM, SOCK_DGRAM, SOCK_SEQPACKET};
    for (size_t i = 0; i < sizeof types / sizeof *types; i++) {
        int ends[2];
        CALL(socketpair, AF_UNIX, types[i], 0, ends);
        CALL(getsockopt, ends[0], SOL_SOCKET, SO_PEERCRED, more_out, room());
        use_connection(ends[0], ends[1]);
    }

    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = __builtin_bswap16(port),
                                  .sin_addr = {__builtin_bswap32(INADDR_LOOPBACK)}};
    long server = CALL(socket, AF_INET, SOCK_STREAM);
    CALL(setsockopt, server, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    CALL(bind, server, &address, sizeof address);
    CALL(listen, server, 2);
    long client = connect_to(&address);
    use_connection(CALL(accept, server, more_out, room()), client);
    connect_to(&address);
    CALL(getsockopt, CALL(accept4, server, more_out, room()), IPPROTO_TCP, TCP_MAXSEG, more_out,
         room());
    PLAIN(close_range, 3, -1);
}
