#include "network/policy.h"

#include "calls/calls.h"
#include "network/filter.h"

static int refuse(lfi_sandbox *sandbox, lfi_refusal why, const struct endpoint *endpoint) {
    char text[ENDPOINT_TEXT_SIZE];
    endpoint_format(endpoint, text);
    refusals_note(&sandbox->refusals, text, why, 0);
    return -EACCES;
}

// Whether the socket, bound to `wanted`, would take IPv4 connections.
static bool takes_ipv4(int host, const struct endpoint *wanted) {
    int is_only = true;
    socklen_t size = sizeof is_only;
    return endpoint_is_ipv4(wanted) ||
           (getsockopt(host, IPPROTO_IPV6, IPV6_V6ONLY, &is_only, &size) == 0 && !is_only);
}

// A wildcard that is not granted narrows to the first grant that it covers.
static const struct endpoint *find_listen_grant(const struct allowed_addresses *addresses, int host,
                                                const struct endpoint *wanted) {
    if (allowed_addresses_have(addresses, LFI_LISTEN, wanted))
        return wanted;
    for (size_t i = 0; endpoint_is_wildcard(wanted) && i < addresses->count; i++) {
        const struct endpoint *granted = &addresses->list[i].endpoint;
        if (addresses->list[i].access == LFI_LISTEN && granted->port == wanted->port &&
            (endpoint_is_ipv4(granted) ? takes_ipv4(host, wanted) : !endpoint_is_ipv4(wanted)))
            return granted;
    }
    return NULL;
}

// [::] takes in 0.0.0.0 only if that is granted too. Once bound, Linux keeps the option as it is.
static bool must_exclude_ipv4(const struct allowed_addresses *addresses,
                              const struct endpoint *granted) {
    struct endpoint all_of_ipv4 = endpoint_ipv4_wildcard(granted->port);
    return endpoint_is_wildcard(granted) &&
           !allowed_addresses_have(addresses, LFI_LISTEN, &all_of_ipv4);
}

int policy_bind(struct open_file *file, const struct socket_name *name) {
    struct socket *socket = file->object;
    const struct allowed_addresses *addresses = &file->sandbox->addresses;
    struct endpoint wanted;
    int error = endpoint_from_name(name, socket->family, &wanted);
    if (error)
        return error;
    // A client that leaves the choice to the kernel, which makes it on connecting or sending.
    if (endpoint_is_wildcard(&wanted) && wanted.port == 0)
        return socket->is_bound_to_grant ? -EINVAL : 0;
    if (socket->type != SOCK_STREAM)
        return -EACCES;

    const struct endpoint *granted =
        is_inert(file) ? NULL : find_listen_grant(addresses, file->host, &wanted);
    if (!granted)
        return refuse(file->sandbox, LFI_REFUSED_LISTEN, &wanted);
    if (must_exclude_ipv4(addresses, granted) &&
        setsockopt(file->host, IPPROTO_IPV6, IPV6_V6ONLY, &(int){true}, sizeof(int)) != 0)
        return -errno;
    struct socket_name checked = endpoint_to_name(granted, socket->family);
    if (bind(file->host, &checked.any, checked.size) != 0)
        return -errno;
    socket->is_bound_to_grant = true;
    return 0;
}

int policy_check_listen(struct open_file *file) {
    const struct socket *socket = file->object;
    if (socket->is_bound_to_grant)
        return 0;
    struct endpoint any_port =
        socket->family == AF_INET ? endpoint_ipv4_wildcard(0) : (struct endpoint){0};
    return refuse(file->sandbox, LFI_REFUSED_LISTEN, &any_port);
}

// Linux takes a wildcard to mean this machine.
static void replace_wildcard(struct endpoint *peer) {
    if (endpoint_is_wildcard(peer))
        peer->address.s6_addr32[IPV4_WORD] = htonl(endpoint_is_ipv4(peer) ? INADDR_LOOPBACK : 1);
}

int policy_admit(struct open_file *file, struct endpoint peer, struct socket_name *result) {
    struct socket *socket = file->object;
    const struct allowed_addresses *addresses = &file->sandbox->addresses;
    replace_wildcard(&peer);
    if (is_inert(file) || !allowed_addresses_have(addresses, LFI_CONNECT, &peer))
        return refuse(file->sandbox, LFI_REFUSED_CONNECT, &peer);
    // A library may have been granted more since last time.
    if (socket->type == SOCK_DGRAM && socket->filtered_grants != addresses->count) {
        int error = filter_attach(file->host, addresses);
        if (error)
            return error;
        socket->filtered_grants = addresses->count;
    }
    *result = endpoint_to_name(&peer, socket->family);
    return 0;
}
