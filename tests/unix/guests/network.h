// What the tests of sockets share.
#ifndef NETWORK_H
#define NETWORK_H

#include "unix.h"

#include <arpa/inet.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>

typedef union {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
} Name;

static inline Name name_of(const char *address, long port) {
    Name name = {.v6 = {.sin6_family = AF_INET6, .sin6_port = htons(port)}};
    if (inet_pton(AF_INET6, address, &name.v6.sin6_addr) != 1) {
        name.v4.sin_family = AF_INET;
        EQUAL(inet_pton(AF_INET, address, &name.v4.sin_addr), 1);
    }
    return name;
}

static inline socklen_t size_of(Name name) {
    return name.any.sa_family == AF_INET ? sizeof name.v4 : sizeof name.v6;
}

static inline bool is_same(Name a, Name b) {
    return memcmp(&a, &b, size_of(a)) == 0;
}

static inline Name own_name(int socket) {
    Name name = {.v6 = {0}};
    SUCCEEDS(getsockname(socket, &name.any, &(socklen_t){sizeof name}));
    return name;
}

static inline Name peer_name(int socket) {
    Name name = {.v6 = {0}};
    SUCCEEDS(getpeername(socket, &name.any, &(socklen_t){sizeof name}));
    return name;
}

static inline int socket_for(Name name, int type) {
    int result = socket(name.any.sa_family, type, 0);
    SUCCEEDS(result);
    return result;
}

static inline int bind_to(int socket, Name name) {
    return bind(socket, &name.any, size_of(name));
}

static inline int connect_to(int socket, Name name) {
    return connect(socket, &name.any, size_of(name));
}

static inline int set_option(int socket, int level, int name, int value) {
    return setsockopt(socket, level, name, &value, sizeof value);
}

static inline int option(int socket, int level, int name) {
    int value = -1;
    SUCCEEDS(getsockopt(socket, level, name, &value, &(socklen_t){sizeof value}));
    return value;
}

static inline int listening_on(Name name) {
    int listener = socket_for(name, SOCK_STREAM);
    SUCCEEDS(set_option(listener, SOL_SOCKET, SO_REUSEADDR, 1));
    SUCCEEDS(bind_to(listener, name));
    SUCCEEDS(listen(listener, 16));
    return listener;
}

static inline int connected_to(Name name) {
    int client = socket_for(name, SOCK_STREAM);
    SUCCEEDS(connect_to(client, name));
    return client;
}

static inline int events_on(int descriptor, short events, int timeout) {
    struct pollfd entry = {descriptor, events, 0};
    SUCCEEDS(poll(&entry, 1, timeout));
    return entry.revents;
}

static inline void send_text(int socket, const char *text) {
    EQUAL(send(socket, text, strlen(text), 0), strlen(text));
}

static inline void expect_text(int socket, const char *text, int flags) {
    char buffer[64] = "";
    EQUAL(recv(socket, buffer, sizeof buffer - 1, flags), strlen(text));
    CHECK(strcmp(buffer, text) == 0);
}

#endif
