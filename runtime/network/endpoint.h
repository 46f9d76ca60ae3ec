// An IP address and a port, in the one form that grants are compared in.
#ifndef LFI_ENDPOINT_H
#define LFI_ENDPOINT_H

#include <netinet/in.h>
#include <stdbool.h>

#include "lfi.h"

struct endpoint {
    struct in6_addr address; // an IPv4 address is mapped, as ::ffff:127.0.0.1
    uint16_t port;           // in the host's byte order
};

// As the kernel takes and gives one.
struct socket_name {
    union {
        struct sockaddr any;
        struct sockaddr_in v4;
        struct sockaddr_in6 v6;
    };
    socklen_t size;
};

enum { MAX_NAME_SIZE = sizeof(struct sockaddr_in6), ENDPOINT_TEXT_SIZE = INET6_ADDRSTRLEN + 8 };
enum { IPV4_WORD = 3 }; // of a mapped address

static inline bool endpoint_is_ipv4(const struct endpoint *endpoint) {
    return IN6_IS_ADDR_V4MAPPED(&endpoint->address);
}

bool endpoint_equals(const struct endpoint *a, const struct endpoint *b);
bool endpoint_is_wildcard(const struct endpoint *endpoint);
// 0.0.0.0
struct endpoint endpoint_ipv4_wildcard(uint16_t port);

// Returns 0, or the negated errno for a name that does not suit a socket of `family`. A flow label
// or a scope is dropped.
int endpoint_from_name(const struct socket_name *name, int family, struct endpoint *result);
// For AF_INET the endpoint must be an IPv4 one.
struct socket_name endpoint_to_name(const struct endpoint *endpoint, int family);

// "127.0.0.1:80" or "[::1]:80"
lfi_error *endpoint_parse(const char *text, struct endpoint *result);
void endpoint_format(const struct endpoint *endpoint, char text[ENDPOINT_TEXT_SIZE]);

#endif
