// Addresses through lfi.h: their syntax, refusals, libraries, and sockets lent as streams.
#include "../guests/network.h"
#include "../../embedding/hosts/cases.h"

#include <sys/un.h>

enum { PORT = 9001 };

static lfi_sandbox *with_area(lfi_sandbox *sandbox) {
    map_at(sandbox, AREA, PAGE, RW);
    return sandbox;
}

// Puts a name at AREA, for the guest's next call.
static long give(lfi_sandbox *sandbox, Name name) {
    OK(lfi_sandbox_write(sandbox, AT(AREA), &name, sizeof name));
    return AREA;
}

static long guest_connect(lfi_sandbox *sandbox, Name name) {
    long client = SYSTEM(sandbox, socket, name.any.sa_family, SOCK_STREAM);
    long result = SYSTEM(sandbox, connect, client, give(sandbox, name), sizeof name);
    EQUAL(SYSTEM(sandbox, close, client), 0);
    return result;
}

static void check_refusal(const lfi_sandbox *sandbox, const char *address, lfi_refusal expected) {
    lfi_refusal why;
    const char *refused = lfi_sandbox_refused_path(sandbox, 0, &why);
    CHECK(refused && strcmp(refused, address) == 0 && why == expected);
}

CASE(bad_addresses_are_explained) {
    static const char *const bad[][2] = {
        {"", "an address and a port"},
        {"8080", "an address and a port"},
        {"[::1]", "an address and a port"},
        {":80", "address is missing"},
        {"example.org:80", "numeric"},
        {"127.1:80", "numeric"},
        {"0177.0.0.1:80", "numeric"},
        {" 127.0.0.1:80", "numeric"},
        {"::1:80", "brackets"},
        {"[::1:80", "brackets"},
        {"[127.0.0.1]:80", "IPv6"},
        {"[fe80::1%lo]:80", "interface"},
        {"[fe80::1]:80", "link-local"},
        {"tcp://127.0.0.1:80", "URL"},
        {"127.0.0.0/8:80", "range"},
        {"127.0.0.1:", "port"},
        {"127.0.0.1:0", "port"},
        {"127.0.0.1:080", "port"},
        {"127.0.0.1:+80", "port"},
        {"127.0.0.1:80 ", "port"},
        {"127.0.0.1:65616", "port"},
        {"127.0.0.1:18446744073709551696", "port"},
        {"224.0.0.1:80", "multicast"},
        {"[::ffff:224.0.0.1]:80", "multicast"},
        {"[ff02::1]:80", "multicast"},
        {"255.255.255.255:80", "broadcast"},
        {"0.0.0.0:80", "wildcard"},
        {"[::]:80", "wildcard"},
    };
    SANDBOX sandbox = fresh();
    EACH(row, bad) {
        REFUSED_WITH(lfi_sandbox_allow(sandbox, LFI_CONNECT, (*row)[0]), USAGE, (*row)[1]);
    }
    REFUSED(lfi_sandbox_allow(sandbox, 0, "127.0.0.1:80"), USAGE);
    OK(lfi_sandbox_allow(sandbox, LFI_CONNECT, "127.0.0.1:65535"));
    OK(lfi_sandbox_allow(sandbox, LFI_LISTEN, "[::]:1"));
}

// An IPv4 address has one spelling, so a mutant is accepted only if it is what printing gives.
CASE(mutated_addresses_parse_strictly) {
    SANDBOX sandbox = fresh();
    uint64_t seed = setting("SEED", 1);
    static const char *const originals[] = {"127.0.0.1:80", "[::1]:443", "[::ffff:127.0.0.1]:1"};
    for (int round = 0; round < 20000; round++) {
        char text[128], printed[128];
        snprintf(text, sizeof text, "%s", PICK(&seed, originals));
        for (long edits = 1 + random_below(&seed, round % 16 ? 2 : 80); edits > 0; edits--) {
            char *place = text + random_below(&seed, (long)strlen(text) + 1);
            memmove(place + 1, place, strlen(place) + 1);
            *place = PICK(&seed, "0019f:.[]% -\xff");
        }
        lfi_error_kind kind = kind_of(lfi_sandbox_allow(sandbox, LFI_LISTEN, text));
        CHECK(kind == 0 || kind == LFI_ERROR_USAGE);
        if (kind != 0 || text[0] == '[')
            continue;
        char *colon = strchr(text, ':');
        *colon = '\0';
        Name name = name_of(text, strtol(colon + 1, NULL, 10));
        *colon = ':';
        snprintf(printed, sizeof printed, "%s:%d", inet_ntoa(name.v4.sin_addr),
                 ntohs(name.v4.sin_port));
        CHECK(strcmp(printed, text) == 0);
    }
}

CASE(refusals_name_the_grant) {
    Name name = name_of("::1", PORT);
    listening_on(name);
    SANDBOX sandbox = with_area(fresh());
    EQUAL(guest_connect(sandbox, name), -EACCES);
    check_refusal(sandbox, "[::1]:9001", LFI_REFUSED_CONNECT);
    OK(lfi_sandbox_allow(sandbox, LFI_CONNECT, "[::1]:9001"));
    EQUAL(guest_connect(sandbox, name), 0);

    long server = SYSTEM(sandbox, socket, AF_INET6, SOCK_STREAM);
    give(sandbox, name_of("::ffff:127.0.0.1", PORT));
    EQUAL(SYSTEM(sandbox, bind, server, AREA, sizeof name), -EACCES);
    check_refusal(sandbox, "127.0.0.1:9001", LFI_REFUSED_LISTEN);
    OK(lfi_sandbox_allow(sandbox, LFI_LISTEN, "127.0.0.1:9001"));
    EQUAL(SYSTEM(sandbox, bind, server, AREA, sizeof name), 0);
    EQUAL(SYSTEM(sandbox, listen, server, 1), 0);
    OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_NANOSECONDS, 20 * MILLISECOND));
    REFUSED(TRY_SYSTEM(sandbox, accept, server), TIMEOUT);
    OK(lfi_sandbox_reset(sandbox));
    listening_on(name_of("127.0.0.1", PORT));
}

CASE(no_grant_means_no_host_socket) {
    Name name = name_of("127.0.0.1", PORT);
    SANDBOX sandbox = with_area(fresh());
    int count = count_descriptors();
    long tcp = SYSTEM(sandbox, socket, AF_INET, SOCK_STREAM);
    long udp = SYSTEM(sandbox, socket, AF_INET, SOCK_DGRAM);
    EQUAL(count_descriptors(), count);
    store_word(sandbox, AREA + 64, sizeof name);
    EQUAL(SYSTEM(sandbox, setsockopt, tcp, SOL_SOCKET, SO_REUSEADDR, AREA + 64, 4), 0);
    EQUAL(SYSTEM(sandbox, getsockname, tcp, AREA, AREA + 64), 0);
    EQUAL(load_word(sandbox, AREA), AF_INET);
    EQUAL(SYSTEM(sandbox, getsockopt, tcp, SOL_SOCKET, SO_RCVBUF, AREA, AREA + 64), 0);
    EQUAL(SYSTEM(sandbox, getpeername, tcp, AREA, AREA + 64), -ENOTCONN);
    EQUAL(SYSTEM(sandbox, write, tcp, AREA, 1), -ENOTCONN);
    EQUAL(SYSTEM(sandbox, read, udp, AREA, 1), -ENOTCONN);
    EQUAL(SYSTEM(sandbox, shutdown, tcp, SHUT_RD), -ENOTCONN);
    EQUAL(SYSTEM(sandbox, listen, tcp, 1), -EACCES);
    EQUAL(SYSTEM(sandbox, accept, tcp), -EINVAL);
    EQUAL(SYSTEM(sandbox, bind, tcp, give(sandbox, name), sizeof name), -EACCES);
    check_refusal(sandbox, "127.0.0.1:9001", LFI_REFUSED_LISTEN);
    EQUAL(SYSTEM(sandbox, sendto, udp, AREA, 1, 0, AREA, sizeof name), -EACCES);
    check_refusal(sandbox, "127.0.0.1:9001", LFI_REFUSED_CONNECT);

    OK(lfi_sandbox_allow(sandbox, LFI_CONNECT, "127.0.0.1:9001"));
    EQUAL(SYSTEM(sandbox, connect, tcp, AREA, sizeof name), -EACCES);
    EQUAL(guest_connect(sandbox, name), -ECONNREFUSED);
}

CASE(lent_socket_keeps_its_state) {
    Name name = name_of("127.0.0.1", PORT);
    int server = socket_for(name, SOCK_DGRAM), lent = socket_for(name, SOCK_DGRAM);
    SUCCEEDS(bind_to(server, name));
    SUCCEEDS(connect_to(lent, name));
    SANDBOX sandbox = with_area(fresh());
    OK(lfi_sandbox_set_stream(sandbox, 1, lent));
    EQUAL(SYSTEM(sandbox, sendto, 1, guest_string(sandbox, "guest"), 5, MSG_MORE), 5);
    send_text(lent, "host");
    expect_text(server, "guest", 0);
    expect_text(server, "host", 0);

    SUCCEEDS(close(server));
    send_text(lent, "lost");
    EQUAL(events_on(lent, 0, -1), POLLERR);
    store_word(sandbox, AREA + 64, sizeof(int));
    EQUAL(SYSTEM(sandbox, getsockopt, 1, SOL_SOCKET, SO_ERROR, AREA, AREA + 64), -ENOPROTOOPT);
    EQUAL(option(lent, SOL_SOCKET, SO_ERROR), ECONNREFUSED);
}

CASE(grants_last_through_snapshots_and_resets) {
    Name first = name_of("127.0.0.1", PORT), second = name_of("127.0.0.2", PORT);
    SANDBOX original = with_area(fresh());
    OK(lfi_sandbox_allow(original, LFI_CONNECT, "127.0.0.1:9001"));
    SNAPSHOT snapshot = snapshot_of(original);
    for (int round = 0; round < 3; round++) {
        SANDBOX copy = instance_of(snapshot);
        EQUAL(guest_connect(copy, first), -ECONNREFUSED);
        EQUAL(guest_connect(copy, second), -EACCES);
        OK(lfi_sandbox_allow(copy, LFI_CONNECT, "127.0.0.2:9001"));
        OK(lfi_sandbox_reset(copy));
        EQUAL(guest_connect(copy, second), -ECONNREFUSED);
    }
}

CASE(lent_connection_serves_as_under_inetd) {
    Name name = name_of("127.0.0.1", PORT), told;
    int listener = listening_on(name), client = connected_to(name);
    SANDBOX sandbox = with_area(fresh());
    OK(lfi_sandbox_set_stream(sandbox, 0, accept(listener, NULL, NULL)));
    store_word(sandbox, AREA + 64, sizeof told);
    EQUAL(SYSTEM(sandbox, getpeername, 0, AREA, AREA + 64), 0);
    OK(lfi_sandbox_read(sandbox, &told, AT(AREA), sizeof told));
    CHECK(is_same(told, own_name(client)));
    send_text(client, "hello");
    EQUAL(SYSTEM(sandbox, recvfrom, 0, AREA, 5, MSG_WAITALL), 5);
    EQUAL(SYSTEM(sandbox, sendto, 0, AREA, 5), 5);
    expect_text(client, "hello", 0);
    EQUAL(SYSTEM(sandbox, shutdown, 0, SHUT_WR), -EPERM);
    EQUAL(SYSTEM(sandbox, setsockopt, 0, SOL_SOCKET, SO_KEEPALIVE, AREA, 4), -ENOPROTOOPT);
    EQUAL(SYSTEM(sandbox, getsockopt, 0, SOL_SOCKET, SO_KEEPALIVE, AREA, AREA + 64), 0);
    OK(lfi_sandbox_set_stream(sandbox, 0, listener));
    connected_to(name);
    EQUAL(SYSTEM(sandbox, accept, 0), -EPERM);
}

CASE(lent_socket_leads_nowhere_else) {
    Name name = name_of("127.0.0.1", PORT);
    SANDBOX sandbox = with_area(fresh());
    OK(lfi_sandbox_allow(sandbox, LFI_CONNECT, "127.0.0.1:9001"));
    OK(lfi_sandbox_allow(sandbox, LFI_LISTEN, "127.0.0.1:9001"));
    OK(lfi_sandbox_set_stream(sandbox, 0, socket_for(name, SOCK_STREAM)));
    OK(lfi_sandbox_set_stream(sandbox, 1, socket_for(name, SOCK_DGRAM)));
    give(sandbox, name);
    EQUAL(SYSTEM(sandbox, bind, 0, AREA, sizeof name), -EPERM);
    EQUAL(SYSTEM(sandbox, listen, 0, 1), -EPERM);
    EQUAL(SYSTEM(sandbox, connect, 1, AREA, sizeof name), -EPERM);
    EQUAL(SYSTEM(sandbox, sendto, 1, AREA, 1, 0, AREA, sizeof name), -EPERM);
    long own = SYSTEM(sandbox, socket, AF_INET, SOCK_DGRAM);
    EQUAL(SYSTEM(sandbox, sendto, own, AREA, 1, 0, AREA, sizeof name), 1);
}

CASE(lent_socket_tells_nothing_of_the_host) {
    int pair[2];
    struct sockaddr_un name = {AF_UNIX, "\0secret"};
    SUCCEEDS(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
    SUCCEEDS(bind(pair[0], (struct sockaddr *)&name, sizeof name));
    SANDBOX sandbox = with_area(fresh());
    OK(lfi_sandbox_set_stream(sandbox, 1, pair[0]));
    store_word(sandbox, AREA + 256, sizeof name);
    EQUAL(SYSTEM(sandbox, getsockname, 1, AREA, AREA + 256), 0);
    EQUAL(load_word(sandbox, AREA), AF_UNIX);
    EQUAL(SYSTEM(sandbox, getsockopt, 1, SOL_SOCKET, SO_PEERCRED, AREA, AREA + 256), -ENOPROTOOPT);
    SUCCEEDS(close(pair[1]));
    EQUAL(SYSTEM(sandbox, sendto, 1, AREA, 1, MSG_NOSIGNAL), -EPIPE);
    TRAPS(TRY_SYSTEM(sandbox, sendto, 1, AREA, 1), SIGNAL);
}
