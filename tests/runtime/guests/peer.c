// Usage: peer serve|fetch ADDRESS PORT   A server prints its port, and greets one client.
#include "../check.h"

#include <netdb.h>
#include <sys/socket.h>

static int serve(int end, struct addrinfo *address) {
    char port[NI_MAXSERV], byte;
    setsockopt(end, SOL_SOCKET, SO_REUSEADDR, &(int){true}, sizeof(int));
    SUCCEEDS(bind(end, address->ai_addr, address->ai_addrlen));
    SUCCEEDS(listen(end, 1));
    SUCCEEDS(getsockname(end, address->ai_addr, &address->ai_addrlen));
    CHECK(getnameinfo(address->ai_addr, address->ai_addrlen, NULL, 0, port, sizeof port,
                      NI_NUMERICSERV) == 0);
    dprintf(1, "port %s\n", port);
    int client = accept(end, NULL, NULL);
    SUCCEEDS(write(client, "hello", 5));
    return (int)read(client, &byte, 1);
}

int main(int count, char **arguments) {
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST, .ai_socktype = SOCK_STREAM}, *address;
    CHECK(count == 4);
    CHECK(getaddrinfo(arguments[2], arguments[3], &hints, &address) == 0);
    int end = socket(address->ai_family, SOCK_STREAM, 0);
    if (strcmp(arguments[1], "serve") == 0)
        return serve(end, address);
    char text[8] = "";
    SUCCEEDS(connect(end, address->ai_addr, address->ai_addrlen));
    SUCCEEDS(read(end, text, sizeof text - 1));
    puts(text);
}
