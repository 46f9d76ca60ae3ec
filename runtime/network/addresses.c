#include "network/addresses.h"

#include <stdlib.h>

#include "error.h"

// Returns why no grant can mean exactly this address, or NULL.
static const char *find_objection(const struct endpoint *endpoint, lfi_network_access access) {
    uint32_t ipv4 = ntohl(endpoint->address.s6_addr32[IPV4_WORD]);
    if (endpoint_is_ipv4(endpoint) ? IN_MULTICAST(ipv4) || ipv4 == INADDR_BROADCAST
                                   : IN6_IS_ADDR_MULTICAST(&endpoint->address))
        return "a multicast or broadcast address cannot be granted";
    if (IN6_IS_ADDR_LINKLOCAL(&endpoint->address))
        return "a link-local address cannot be granted, since it differs by interface";
    if (access == LFI_CONNECT && endpoint_is_wildcard(endpoint))
        return "a wildcard is only for listening: name the address to connect to";
    return NULL;
}

lfi_error *allowed_addresses_add(struct allowed_addresses *addresses, lfi_network_access access,
                                 const char *text) {
    if (access != LFI_LISTEN && access != LFI_CONNECT)
        return error_new(LFI_ERROR_USAGE, "there is no network access number %d", (int)access);
    struct endpoint endpoint;
    lfi_error *error = endpoint_parse(text, &endpoint);
    if (error || allowed_addresses_have(addresses, access, &endpoint))
        return error;
    const char *objection = find_objection(&endpoint, access);
    if (objection)
        return error_new(LFI_ERROR_USAGE, "%s", objection);
    struct allowed_address *list =
        reallocarray(addresses->list, addresses->count + 1, sizeof *list);
    if (!list)
        return error_out_of_memory();
    list[addresses->count++] = (struct allowed_address){endpoint, access};
    addresses->list = list;
    return NULL;
}

bool allowed_addresses_have(const struct allowed_addresses *addresses, lfi_network_access access,
                            const struct endpoint *endpoint) {
    for (size_t i = 0; i < addresses->count; i++)
        if (addresses->list[i].access == access &&
            endpoint_equals(&addresses->list[i].endpoint, endpoint))
            return true;
    return false;
}

bool allowed_addresses_copy(struct allowed_addresses *copy,
                            const struct allowed_addresses *source) {
    struct allowed_addresses fresh = {NULL, source->count};
    if (fresh.count > 0) {
        fresh.list = calloc(fresh.count, sizeof *fresh.list);
        if (!fresh.list)
            return false;
        memcpy(fresh.list, source->list, fresh.count * sizeof *fresh.list);
    }
    free(copy->list);
    *copy = fresh;
    return true;
}

void allowed_addresses_destroy(struct allowed_addresses *addresses) {
    free(addresses->list);
    *addresses = (struct allowed_addresses){0};
}
