// Sockets. An address is one of the host's two listeners, or is malformed. The addresses are
// constants, and no pointer to one is ever spoilt, so that no other can come about.
#include "fuzz.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/time.h>

#define THEME SOCKETS

#define PORT(number) (number) >> 8, (number) & 0xff
#define V4(family, port) {family, 0, PORT(port), 127, 0, 0, 1}
#define V6(port) {AF_INET6, 0, PORT(port), [18] = 0xff, 0xff, 127, 0, 0, 1}
static const uint8_t addresses[][sizeof(struct sockaddr_storage)] = {
    V4(AF_INET, GRANTED_PORT),   V6(GRANTED_PORT),
    V4(AF_INET, FORBIDDEN_PORT), V6(FORBIDDEN_PORT),
    V4(AF_UNSPEC, GRANTED_PORT), V4(0xff, GRANTED_PORT),
};

static long address(void) {
    return (long)addresses[ONE_IN(2) ? 0 : below(COUNT(addresses))];
}

static long address_size(void) {
    return ONE_IN(4) ? ONE_OF(0, 1, 2, 15, 16, 27, 128, 129) : (long)sizeof(struct sockaddr_in6);
}

#define WITH_ADDRESS(name, socket)                                                                 \
    raw_call(SYS_##name, SPOILT(1, socket, address(), address_size()))

long open_socket(enum kind kind) {
    long flags = SOME_OF(SOCK_CLOEXEC) | (ONE_IN(4) ? 0 : SOCK_NONBLOCK), ends = ROOM(int[2]);
    if (kind == PAIR) {
        long type = ONE_OF(SOCK_STREAM, SOCK_DGRAM, SOCK_SEQPACKET) | flags;
        opened_pair(PAIR, TRY(socketpair, AF_UNIX, type, 0, ends), ends);
        return 0;
    }
    long socket = opened(kind, TRY(socket, ONE_IN(5) ? AF_INET6 : AF_INET,
                                   (kind == UDP ? SOCK_DGRAM : SOCK_STREAM) | flags, 0));
    if (kind == LISTENER) {
        PLAIN(setsockopt, socket, SOL_SOCKET, SO_REUSEADDR, (long)&(int){1}, sizeof(int));
        if (WITH_ADDRESS(bind, socket) != 0 || TRY(listen, socket, 8) != 0)
            PLAIN(close, opened(ANY, socket));
    } else if (!ONE_IN(4) && prepare_to_wait()) {
        WITH_ADDRESS(connect, socket);
    }
    return socket;
}

static long any_socket(void) {
    return descriptor(ONE_OF(PAIR, PAIR, TCP, TCP, UDP, UDP, STREAM));
}

static long name_room(void) {
    return ROOM(struct sockaddr_in6);
}

static long name_size(void) {
    return PLACE(int, (int)address_size());
}

static long sending_flags(void) {
    return SOME_OF(MSG_DONTWAIT, MSG_NOSIGNAL, MSG_NOSIGNAL, MSG_MORE, MSG_EOR);
}

static long receiving_flags(void) {
    return SOME_OF(MSG_DONTWAIT, MSG_PEEK, MSG_TRUNC, MSG_WAITALL);
}

STEP(address, 4) {
    if (ONE_IN(3))
        WITH_ADDRESS(bind, any_socket());
    else if (prepare_to_wait())
        WITH_ADDRESS(connect, any_socket());
}

STEP(accept, 4) {
    long listener = descriptor(LISTENER);
    open_socket(TCP);
    opened(TCP, ONE_IN(2) ? WAIT(accept, listener, MAYBE(name_room()), name_size())
                          : WAIT(accept4, listener, MAYBE(name_room()), name_size(),
                                 SOME_OF(SOCK_NONBLOCK, SOCK_CLOEXEC)));
}

STEP(sendto, 10) {
    long size = length(), socket = any_socket();
    if (prepare_to_wait())
        raw_call(SYS_sendto, SPOILT(4, socket, room(size), size, sending_flags(),
                                    ONE_IN(3) ? address() : 0, address_size()));
}

STEP(recvfrom, 8) {
    long size = length();
    WAIT(recvfrom, any_socket(), room(size), size, receiving_flags(), MAYBE(name_room()),
         name_size());
}

// The header stays on the stack, where no other call's result lands on its address.
STEP(sendmsg, 6) {
    long socket = any_socket(), count, list = vectors(&count);
    long *fields = SPOILT(-1, address_size(), list, count, 0, 0);
    long header[7] = {ONE_IN(3) ? address() : 0};
    memcpy(header + 1, fields, 5 * sizeof *header);
    if (prepare_to_wait())
        raw_call(SYS_sendmsg, SPOILT(1, socket, (long)header, sending_flags()));
}

STEP(recvmsg, 6) {
    long socket = any_socket(), count, list = vectors(&count);
    WAIT(recvmsg, socket,
         PLACE(long[7], MAYBE(name_room()), address_size(), list, count, room(64), MAYBE(64)),
         receiving_flags());
}

STEP(option, 10) {
    long level = ONE_OF(SOL_SOCKET, SOL_SOCKET, SOL_SOCKET, IPPROTO_TCP, IPPROTO_IPV6);
    long name = ONE_OF(SO_TYPE, SO_DOMAIN, SO_ERROR, SO_PEERCRED, SO_SNDBUF, SO_RCVBUF, SO_SNDTIMEO,
                       SO_RCVTIMEO, SO_LINGER, SO_KEEPALIVE, below(80));
    if (level != SOL_SOCKET)
        name = level == IPPROTO_TCP ? below(14) : IPV6_V6ONLY;
    bool is_time = name == SO_SNDTIMEO || name == SO_RCVTIMEO;
    if (ONE_IN(2))
        TRY(getsockopt, any_socket(), level, name, room(16), PLACE(int, (int)below(20)));
    else
        TRY(setsockopt, any_socket(), level, name,
            PLACE(struct timeval, is_time ? 0 : MAYBE(length()), below(100)), ONE_OF(4, 16, 16));
}

CALL(listen, 1, descriptor(ONE_OF(TCP, UDP, LISTENER)), below(200))
CALL(getsockname, 2, any_socket(), name_room(), name_size())
CALL(getpeername, 2, any_socket(), name_room(), name_size())
CALL(shutdown, 2, any_socket(), below(3))
