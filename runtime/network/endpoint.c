#include "network/endpoint.h"

#include <arpa/inet.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

#include "error.h"

bool endpoint_equals(const struct endpoint *a, const struct endpoint *b) {
    return a->port == b->port && IN6_ARE_ADDR_EQUAL(&a->address, &b->address);
}

bool endpoint_is_wildcard(const struct endpoint *endpoint) {
    return endpoint_is_ipv4(endpoint) ? endpoint->address.s6_addr32[IPV4_WORD] == INADDR_ANY
                                      : IN6_IS_ADDR_UNSPECIFIED(&endpoint->address);
}

struct endpoint endpoint_ipv4_wildcard(uint16_t port) {
    return (struct endpoint){.address.s6_addr32 = {0, 0, htonl(0xffff), INADDR_ANY}, .port = port};
}

int endpoint_from_name(const struct socket_name *name, int family, struct endpoint *result) {
    if (name->size < sizeof name->any.sa_family)
        return -EINVAL;
    if (name->any.sa_family != family)
        return -EAFNOSUPPORT;
    if (name->size < (family == AF_INET ? sizeof name->v4 : sizeof name->v6))
        return -EINVAL;
    if (family == AF_INET) {
        *result = endpoint_ipv4_wildcard(ntohs(name->v4.sin_port));
        result->address.s6_addr32[IPV4_WORD] = name->v4.sin_addr.s_addr;
    } else {
        *result = (struct endpoint){name->v6.sin6_addr, ntohs(name->v6.sin6_port)};
    }
    return 0;
}

struct socket_name endpoint_to_name(const struct endpoint *endpoint, int family) {
    in_port_t port = htons(endpoint->port);
    if (family == AF_INET)
        return (struct socket_name){
            .v4 = {AF_INET, port, {endpoint->address.s6_addr32[IPV4_WORD]}, {0}},
            .size = sizeof(struct sockaddr_in),
        };
    return (struct socket_name){
        .v6 = {AF_INET6, port, 0, endpoint->address, 0},
        .size = sizeof(struct sockaddr_in6),
    };
}

static bool parse_address(int family, const char *start, const char *end, void *address) {
    char text[INET6_ADDRSTRLEN] = "";
    if ((size_t)(end - start) >= sizeof text)
        return false;
    memcpy(text, start, end - start);
    return inet_pton(family, text, address) == 1;
}

// Returns 0 if it is not a port.
static uint16_t parse_port(const char *text) {
    if (text[0] == '0' || text[strspn(text, "0123456789")] != '\0')
        return 0;
    unsigned long port = strtoul(text, NULL, 10);
    return port <= UINT16_MAX ? port : 0;
}

// Returns what is wrong with the text, or NULL.
static const char *parse(const char *text, struct endpoint *endpoint) {
    const char *colon = strrchr(text, ':');
    if (!colon || text[strlen(text) - 1] == ']')
        return "expected an address and a port, as in 127.0.0.1:8080 or [::1]:8080";
    if (colon == text)
        return "the address is missing: 127.0.0.1 is this machine, and 0.0.0.0 every interface";
    *endpoint = endpoint_ipv4_wildcard(parse_port(colon + 1));
    if (strchr(text, '/'))
        return "expected one address and a port, not a URL or a range";
    if (strchr(text, '%'))
        return "an address with an interface cannot be granted";
    if (text[0] == '[') {
        if (colon[-1] != ']' || !parse_address(AF_INET6, text + 1, colon - 1, &endpoint->address))
            return "expected a numeric IPv6 address in brackets and a port, as in [::1]:8080";
    } else if (strchr(text, ':') != colon) {
        return "an IPv6 address goes in brackets, as in [::1]:8080";
    } else if (!parse_address(AF_INET, text, colon, &endpoint->address.s6_addr32[IPV4_WORD])) {
        return "the address must be numeric, as in 127.0.0.1, since names are not looked up";
    }
    return endpoint->port ? NULL : "the port must be a number from 1 to 65535";
}

lfi_error *endpoint_parse(const char *text, struct endpoint *result) {
    const char *problem = parse(text, result);
    return problem ? error_new(LFI_ERROR_USAGE, "%s", problem) : NULL;
}

void endpoint_format(const struct endpoint *endpoint, char text[ENDPOINT_TEXT_SIZE]) {
    char address[INET6_ADDRSTRLEN];
    bool is_ipv4 = endpoint_is_ipv4(endpoint);
    inet_ntop(is_ipv4 ? AF_INET : AF_INET6, &endpoint->address.s6_addr32[is_ipv4 ? IPV4_WORD : 0],
              address, sizeof address);
    snprintf(text, ENDPOINT_TEXT_SIZE, is_ipv4 ? "%s:%u" : "[%s]:%u", address, endpoint->port);
}
