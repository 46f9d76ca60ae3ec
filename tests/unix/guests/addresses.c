// Ways round a grant, each beside its accepted twin. addresses.sh runs these in a network of their
// own, which has only loopback, and has the list of grants.
#include "network.h"

#include <sys/un.h>

enum { V4 = 8001, V6, ALL_V6, ALL_V4, ALL, CLIENT_ONLY, ECHO, UNGRANTED };

static int try_bind(const char *address, int port) {
    Name name = name_of(address, port);
    int fresh = socket_for(name, SOCK_STREAM), result = bind_to(fresh, name);
    close(fresh);
    return result;
}

static int try_connect(const char *address, int port) {
    Name name = name_of(address, port);
    return connect_to(socket_for(name, SOCK_STREAM), name);
}

static long send_to(int socket, const char *text, Name name, int flags) {
    return sendto(socket, text, strlen(text), flags, &name.any, size_of(name));
}

CASE(listening_is_exact) {
    SUCCEEDS(try_bind("127.0.0.1", V4));
    SUCCEEDS(try_bind("::ffff:127.0.0.1", V4));
    SUCCEEDS(try_bind("::1", V6));
    FAILS(try_bind("127.0.0.2", V4), EACCES);
    FAILS(try_bind("::ffff:127.0.0.2", V4), EACCES);
    FAILS(try_bind("::1", V4), EACCES);
    FAILS(try_bind("127.0.0.1", V6), EACCES);
    FAILS(try_bind("127.0.0.1", CLIENT_ONLY), EACCES);
    FAILS(try_bind("127.0.0.1", 0), EACCES);
    FAILS(try_bind("0.0.0.0", UNGRANTED), EACCES);
    FAILS(try_bind("224.0.0.1", ALL_V4), EACCES);
    FAILS(bind_to(socket(AF_INET, SOCK_DGRAM, 0), name_of("127.0.0.1", V4)), EACCES);
}

// An attempt that is let through finds nobody there.
CASE(connecting_is_exact) {
    FAILS(try_connect("127.0.0.2", CLIENT_ONLY), EACCES);
    FAILS(try_connect("127.0.0.1", CLIENT_ONLY), ECONNREFUSED);
    FAILS(try_connect("::ffff:127.0.0.2", CLIENT_ONLY), EACCES);
    FAILS(try_connect("::ffff:127.0.0.1", CLIENT_ONLY), ECONNREFUSED);
    FAILS(try_connect("::127.0.0.1", CLIENT_ONLY), EACCES);
    FAILS(try_connect("::", CLIENT_ONLY), EACCES);
    FAILS(try_connect("::", V6), ECONNREFUSED);
    FAILS(try_connect("0.0.0.0", V6), EACCES);
    FAILS(try_connect("0.0.0.0", CLIENT_ONLY), ECONNREFUSED);
    FAILS(try_connect("127.0.0.1", UNGRANTED), EACCES);
    FAILS(try_connect("127.0.0.2", ALL_V4), EACCES);
    FAILS(try_connect("127.0.0.1", 65535), EACCES);
}

static void check_narrowing(const char *asked, int port, const char *given) {
    int listener = listening_on(name_of(asked, port));
    CHECK(is_same(own_name(listener), name_of(given, port)));
    close(listener);
}

CASE(wildcards_narrow_to_a_grant) {
    check_narrowing("0.0.0.0", V4, "127.0.0.1");
    check_narrowing("::", V4, "::ffff:127.0.0.1");
    check_narrowing("::", V6, "::1");
    check_narrowing("::", ALL_V4, "::ffff:0.0.0.0");
    check_narrowing("0.0.0.0", ALL_V4, "0.0.0.0");
    FAILS(try_bind("0.0.0.0", V6), EACCES);
    FAILS(try_bind("::ffff:0.0.0.0", ALL_V6), EACCES);
    int only = socket(AF_INET6, SOCK_STREAM, 0);
    SUCCEEDS(set_option(only, IPPROTO_IPV6, IPV6_V6ONLY, 1));
    FAILS(bind_to(only, name_of("::", V4)), EACCES);
    SUCCEEDS(bind_to(only, name_of("::", V6)));
}

CASE(each_family_needs_its_own_grant) {
    int listener = listening_on(name_of("::", ALL_V6));
    FAILS(set_option(listener, IPPROTO_IPV6, IPV6_V6ONLY, 0), EINVAL);
    SUCCEEDS(try_connect("::1", ALL_V6));
    FAILS(try_connect("127.0.0.1", ALL_V6), ECONNREFUSED);
    listening_on(name_of("::", ALL_V4));
    SUCCEEDS(try_connect("127.0.0.1", ALL_V4));
    FAILS(try_connect("::1", ALL_V4), ECONNREFUSED);
    listening_on(name_of("::", ALL));
    SUCCEEDS(try_connect("127.0.0.1", ALL));
    SUCCEEDS(try_connect("::1", ALL));
}

CASE(listening_needs_a_bind) {
    Name granted = name_of("127.0.0.1", V4), nobody = name_of("127.0.0.1", CLIENT_ONLY);
    int socket = socket_for(granted, SOCK_STREAM);
    FAILS(listen(socket, 1), EACCES);
    SUCCEEDS(bind_to(socket, name_of("0.0.0.0", 0)));
    FAILS(listen(socket, 1), EACCES);
    FAILS(connect_to(socket, nobody), ECONNREFUSED);
    FAILS(listen(socket, 1), EACCES);

    SUCCEEDS(set_option(socket, SOL_SOCKET, SO_REUSEADDR, 1));
    SUCCEEDS(bind_to(socket, granted));
    FAILS(connect_to(socket, nobody), ECONNREFUSED);
    // Not every kernel lets it listen now.
    CHECK(listen(socket, 1) == 0 || errno == EINVAL);
    CHECK(is_same(own_name(socket), granted));
    SUCCEEDS(close(socket));

    int listener = listening_on(granted), client = connected_to(granted);
    int accepted = accept(listener, NULL, NULL);
    FAILS(connect(client, &(struct sockaddr){.sa_family = AF_UNSPEC}, sizeof granted),
          EAFNOSUPPORT);
    FAILS(listen(client, 1), EACCES);
    FAILS(listen(accepted, 1), EACCES);
}

CASE(scopes_and_flow_labels_are_dropped) {
    Name plain = name_of("::1", V6), marked = plain;
    marked.v6.sin6_scope_id = 1;
    marked.v6.sin6_flowinfo = htonl(7);
    CHECK(is_same(own_name(listening_on(marked)), plain));
    CHECK(is_same(peer_name(connected_to(marked)), plain));
    FAILS(connect(socket_for(plain, SOCK_STREAM), &plain.any, sizeof plain.v4), EINVAL);
}

CASE(sending_does_not_connect) {
    Name name = name_of("127.0.0.1", V4);
    int listener = listening_on(name), client = socket_for(name, SOCK_STREAM);
    FAILS(send_to(client, "x", name, MSG_FASTOPEN), EOPNOTSUPP);
    FAILS(send_to(client, "x", name, MSG_NOSIGNAL), EPIPE);
    SUCCEEDS(connect_to(client, name));
    SUCCEEDS(send_to(client, "x", name_of("127.0.0.1", UNGRANTED), 0));
    await_byte(accept(listener, NULL, NULL));
}

static _Atomic in_port_t *racing_port;

static void *change_port(void *unused) {
    for (;;) {
        *racing_port = htons(UNGRANTED);
        *racing_port = htons(ECHO);
    }
    return unused;
}

CASE(address_is_read_once) {
    static Name name; // the other thread outlasts this call
    Name granted = name = name_of("127.0.0.1", ECHO);
    racing_port = (_Atomic in_port_t *)&name.v4.sin_port;
    start_thread(change_port, NULL);
    int client = socket_for(name, SOCK_DGRAM);
    for (int accepted = 0, refused = 0; accepted < 200 || refused < 200;) {
        if (connect(client, &name.any, sizeof name) == 0) {
            CHECK(is_same(peer_name(client), granted));
            accepted++;
        } else {
            EQUAL(errno, EACCES);
            refused++;
        }
    }
}

// The first datagram that it gets is the echo only if those of the strangers were dropped.
static void check_echo(int client, Name echo) {
    EQUAL(send_to(client, "echo", echo, 0), 4);
    Name source = {.v6 = {0}};
    EQUAL(recvfrom(client, NULL, 0, MSG_PEEK | MSG_TRUNC, &source.any, &(socklen_t){sizeof source}),
          4);
    CHECK(is_same(source, echo));
    expect_text(client, "echo", 0);
}

CASE(datagrams_come_only_from_grants) {
    check_echo(socket(AF_INET, SOCK_DGRAM, 0), name_of("127.0.0.1", ECHO));
    int both = socket(AF_INET6, SOCK_DGRAM, 0);
    SUCCEEDS(bind_to(both, name_of("::", 0)));
    check_echo(both, name_of("::1", ECHO));
    check_echo(both, name_of("::ffff:127.0.0.1", ECHO));
}

CASE(datagrams_go_only_to_grants) {
    int client = socket(AF_INET, SOCK_DGRAM, 0);
    FAILS(write(client, "x", 1), EDESTADDRREQ);
    FAILS(send_to(client, "x", name_of("127.0.0.2", ECHO), 0), EACCES);
    FAILS(send_to(client, "x", name_of("224.0.0.1", ECHO), 0), EACCES);
    FAILS(connect_to(client, name_of("127.0.0.1", UNGRANTED)), EACCES);
    SUCCEEDS(connect_to(client, name_of("127.0.0.1", 65535)));
    FAILS(write(client, "x", 1), EACCES);
    EQUAL(own_name(client).v4.sin_port, 0);

    SUCCEEDS(connect_to(client, name_of("127.0.0.1", ECHO)));
    Name other = name_of("127.0.0.1", UNGRANTED);
    FAILS(sendmsg(client, &(struct msghdr){.msg_name = &other, .msg_namelen = sizeof other}, 0),
          EACCES);
    FAILS(connect_to(client, name_of("127.0.0.1", 65535)), EACCES);
    send_text(client, "echo");
    expect_text(client, "echo", 0);
    SUCCEEDS(shutdown(client, SHUT_RD));
    expect_text(client, "", 0);
}

CASE(control_messages_are_refused) {
    int pair[2], datagrams = socket(AF_INET, SOCK_DGRAM, 0);
    SUCCEEDS(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
    SUCCEEDS(connect_to(datagrams, name_of("127.0.0.1", ECHO)));
    union {
        struct cmsghdr header;
        char room[CMSG_SPACE(sizeof(struct in_pktinfo))];
    } control = {.header = {.cmsg_len = CMSG_LEN(sizeof(struct in_pktinfo)),
                            .cmsg_level = IPPROTO_IP,
                            .cmsg_type = IP_PKTINFO}};
    struct msghdr message = {.msg_control = &control, .msg_controllen = sizeof control};
    FAILS(sendmsg(datagrams, &message, 0), EOPNOTSUPP);
    control.header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(sizeof(int)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    FAILS(sendmsg(pair[0], &message, 0), EOPNOTSUPP);
    message.msg_controllen = 0;
    SUCCEEDS(sendmsg(datagrams, &message, 0));
    SUCCEEDS(sendmsg(pair[0], &message, 0));
}

CASE(options_go_by_allowlist) {
    static const int refused[][2] = {
        {SOL_SOCKET, SO_REUSEPORT},     {SOL_SOCKET, SO_BINDTODEVICE},
        {SOL_SOCKET, SO_MARK},          {SOL_SOCKET, SO_BROADCAST},
        {SOL_SOCKET, SO_ATTACH_FILTER}, {SOL_SOCKET, SO_DETACH_FILTER},
        {SOL_SOCKET, SO_RCVBUFFORCE},   {SOL_SOCKET, SO_ZEROCOPY},
        {IPPROTO_IP, IP_OPTIONS},       {IPPROTO_IP, IP_ADD_MEMBERSHIP},
        {IPPROTO_IP, IP_FREEBIND},      {IPPROTO_IP, IP_TRANSPARENT},
        {IPPROTO_IPV6, IPV6_RTHDR},     {IPPROTO_IPV6, IPV6_ADDRFORM},
        {IPPROTO_TCP, TCP_REPAIR},      {IPPROTO_TCP, TCP_FASTOPEN_CONNECT},
        {IPPROTO_TCP, TCP_ULP},
    };
    int tcp = socket(AF_INET6, SOCK_STREAM, 0), udp = socket(AF_INET6, SOCK_DGRAM, 0);
    EACH(row, refused) {
        FAILS(set_option(tcp, (*row)[0], (*row)[1], 1), ENOPROTOOPT);
        FAILS(set_option(udp, (*row)[0], (*row)[1], 1), ENOPROTOOPT);
    }
    SUCCEEDS(set_option(tcp, SOL_SOCKET, SO_REUSEADDR, 1));
    FAILS(set_option(udp, SOL_SOCKET, SO_REUSEADDR, 1), ENOPROTOOPT);
    struct linger waits = {1, 10}, resets = {1, 0};
    FAILS(setsockopt(tcp, SOL_SOCKET, SO_LINGER, &waits, sizeof waits), EPERM);
    SUCCEEDS(setsockopt(tcp, SOL_SOCKET, SO_LINGER, &resets, sizeof resets));
    SUCCEEDS(set_option(tcp, SOL_SOCKET, SO_RCVBUF, -1));
    EQUAL(option(tcp, SOL_SOCKET, SO_RCVBUF), 256 << 10);
    SUCCEEDS(set_option(tcp, SOL_SOCKET, SO_RCVBUF, 32 << 10));
    EQUAL(option(tcp, SOL_SOCKET, SO_RCVBUF), 64 << 10);
}

CASE(other_protocols_are_refused) {
    FAILS(socket(AF_UNIX, SOCK_STREAM, 0), EAFNOSUPPORT);
    FAILS(socket(AF_NETLINK, SOCK_DGRAM, 0), EAFNOSUPPORT);
    FAILS(socket(AF_PACKET, SOCK_DGRAM, 0), EAFNOSUPPORT);
    FAILS(socket(AF_INET, SOCK_RAW, IPPROTO_TCP), ESOCKTNOSUPPORT);
    FAILS(socket(AF_INET, SOCK_PACKET, 0), ESOCKTNOSUPPORT);
    FAILS(socket(AF_INET, SOCK_DGRAM, IPPROTO_ICMP), EPROTONOSUPPORT);
    FAILS(socket(AF_INET, SOCK_STREAM, IPPROTO_SCTP), EPROTONOSUPPORT);
    SUCCEEDS(socket(AF_INET, SOCK_STREAM, IPPROTO_TCP));

    int pair[2];
    struct sockaddr_un abstract = {AF_UNIX, "\0nobody"};
    struct sockaddr *name = (struct sockaddr *)&abstract;
    SUCCEEDS(socketpair(AF_UNIX, SOCK_DGRAM, 0, pair));
    FAILS(bind(pair[0], name, sizeof abstract), EACCES);
    FAILS(connect(pair[0], name, sizeof abstract), EISCONN);
    FAILS(sendto(pair[0], "x", 1, 0, name, sizeof abstract), EISCONN);
    send_byte(pair[0]);
}

CASE(buffers_count_as_memory) {
    int count = 0, last = -1;
    for (int next; (next = socket(AF_INET, SOCK_STREAM, 0)) >= 0; count++)
        last = next;
    CHECK(errno == ENOMEM && count < 128);
    SUCCEEDS(close(last));
    SUCCEEDS(socket(AF_INET, SOCK_STREAM, 0));
}

// Outside the sandbox: echoes datagrams, but first has strangers write to the sender. One has
// another port, and one another address.
ROLE(echo_after_strangers) {
    Name names[][3] = {
        {name_of("127.0.0.1", ECHO), name_of("127.0.0.1", UNGRANTED), name_of("127.0.0.2", ECHO)},
        {name_of("::1", ECHO), name_of("::1", UNGRANTED), name_of("fd00::1", ECHO)},
    };
    int sockets[2][3];
    for (int family = 0; family < 2; family++) {
        for (int i = 0; i < 3; i++) {
            sockets[family][i] = socket_for(names[family][i], SOCK_DGRAM);
            SUCCEEDS(bind_to(sockets[family][i], names[family][i]));
        }
    }
    puts("ready");
    fflush(stdout);
    for (;;) {
        struct pollfd entries[] = {{sockets[0][0], POLLIN, 0}, {sockets[1][0], POLLIN, 0}};
        SUCCEEDS(poll(entries, 2, -1));
        const int *own = sockets[!entries[0].revents];
        Name sender = {.v6 = {0}};
        char text[64] = "";
        SUCCEEDS(recvfrom(own[0], text, 63, 0, &sender.any, &(socklen_t){sizeof sender}));
        SUCCEEDS(send_to(own[1], "other port", sender, 0));
        SUCCEEDS(send_to(own[2], "other address", sender, 0));
        SUCCEEDS(send_to(own[0], text, sender, 0));
    }
}
