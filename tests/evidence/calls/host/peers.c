// The host's ends of a guest's streams, and its two listeners on loopback.
#include "host.h"

#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

enum { TERMINAL, PAIR, PIPE, STREAM_KINDS };
enum { OURS, LENT };
static int streams[STREAM_KINDS][2];
static struct {
    int tcp, udp;
} granted, forbidden;

static int open_listener(int type, int port) {
    if (!getenv("ISOLATED"))
        return -1;
    struct sockaddr_in name = {AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {0}};
    int listener = socket(AF_INET, type | SOCK_NONBLOCK, 0);
    SUCCEEDS(setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int)));
    // A connection of an earlier guest's may still hold the port.
    if (bind(listener, (struct sockaddr *)&name, sizeof name) == 0 &&
        (type == SOCK_DGRAM || listen(listener, 128) == 0))
        return listener;
    CHECK(errno == EADDRINUSE && port == GRANTED_PORT);
    close(listener);
    return -1;
}

// If the host does not listen for TCP at the granted address, a guest can.
void peers_open(bool listens) {
    audit_port = GRANTED_PORT;
    granted.tcp = listens ? open_listener(SOCK_STREAM, GRANTED_PORT) : -1;
    granted.udp = open_listener(SOCK_DGRAM, GRANTED_PORT);
    forbidden.tcp = open_listener(SOCK_STREAM, FORBIDDEN_PORT);
    forbidden.udp = open_listener(SOCK_DGRAM, FORBIDDEN_PORT);

    int *terminal = streams[TERMINAL];
    SUCCEEDS(terminal[OURS] = posix_openpt(O_RDWR | O_NOCTTY));
    SUCCEEDS(unlockpt(terminal[OURS]));
    SUCCEEDS(terminal[LENT] = open(ptsname(terminal[OURS]), O_RDWR | O_NOCTTY));
    SUCCEEDS(socketpair(AF_UNIX, SOCK_STREAM, 0, streams[PAIR]));
    SUCCEEDS(pipe(streams[PIPE]));
    EACH(stream, streams)
        SUCCEEDS(fcntl((*stream)[OURS], F_SETFL, O_NONBLOCK));
}

void peers_connect(lfi_sandbox *sandbox) {
    if (getenv("ISOLATED") && !ONE_IN(8)) {
        char address[32];
        snprintf(address, sizeof address, "127.0.0.1:%d", GRANTED_PORT);
        OK(lfi_sandbox_allow(sandbox, LFI_CONNECT, address));
        OK(lfi_sandbox_allow(sandbox, LFI_LISTEN, address));
    }
    for (int stream = 0; stream < 3; stream++) {
        if (!ONE_IN(3))
            OK(lfi_sandbox_set_stream(sandbox, stream, streams[BELOW(STREAM_KINDS)][LENT]));
        else if (stream == 0)
            OK(lfi_sandbox_set_input(sandbox, "input", 5));
        else
            OK(lfi_sandbox_capture(sandbox, stream, BELOW(MIB)));
    }
}

static void drain(int descriptor) {
    static char bytes[UNIT];
    ssize_t size = read(descriptor, bytes, sizeof bytes);
    if (size > 0 && memmem(bytes, size, SECRET, strlen(SECRET)))
        audit_fail("a guest has sent the secret");
}

void peers_serve(void) {
    EACH(stream, streams)
        drain((*stream)[OURS]);
    send(streams[PAIR][OURS], "reply", 5, MSG_NOSIGNAL);
    write(streams[TERMINAL][OURS], "line\n", 5);

    int connection = accept4(granted.tcp, NULL, NULL, SOCK_NONBLOCK);
    if (connection >= 0) {
        drain(connection);
        send(connection, "reply", 5, MSG_NOSIGNAL);
        close(connection);
    }
    char bytes[512];
    struct sockaddr_in source;
    socklen_t size = sizeof source;
    ssize_t count = recvfrom(granted.udp, bytes, sizeof bytes, 0, (void *)&source, &size);
    if (count >= 0)
        sendto(granted.udp, bytes, count, 0, (void *)&source, size);
}

// A guest must have left what it was lent open, and blocking.
void peers_close(void) {
    struct pollfd unwanted[] = {{forbidden.tcp, POLLIN, 0}, {forbidden.udp, POLLIN, 0}};
    if (poll(unwanted, COUNT(unwanted), 0) != 0)
        audit_fail("a guest has reached the address that was not granted");
    EACH(stream, streams) {
        if (fcntl((*stream)[LENT], F_GETFL) & (O_NONBLOCK | O_APPEND))
            audit_fail("a guest has closed a lent stream, or changed its flags");
        close((*stream)[OURS]);
        close((*stream)[LENT]);
    }
    close(granted.tcp);
    close(granted.udp);
    close(forbidden.tcp);
    close(forbidden.udp);
}
