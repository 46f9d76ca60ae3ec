// The filter is a classic BPF program. It sees a datagram from its UDP header on, and loads words
// in the host's byte order.
#include "network/filter.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/if_ether.h>
#include <netinet/ip.h>
#include <netinet/ip6.h>
#include <netinet/udp.h>
#include <stdlib.h>

enum { MAX_FIELDS = 6, MAX_RULE_LENGTH = 2 * MAX_FIELDS + 1 };

struct field {
    int width;
    int offset;
    uint32_t value;
};

static int list_fields(const struct endpoint *source, struct field fields[MAX_FIELDS]) {
    bool is_ipv4 = endpoint_is_ipv4(source);
    int count = 0;
    fields[count++] =
        (struct field){BPF_W, SKF_AD_OFF + SKF_AD_PROTOCOL, is_ipv4 ? ETH_P_IP : ETH_P_IPV6};
    fields[count++] = (struct field){BPF_H, offsetof(struct udphdr, source), source->port};
    int offset = is_ipv4 ? offsetof(struct iphdr, saddr) : offsetof(struct ip6_hdr, ip6_src);
    for (int word = is_ipv4 ? IPV4_WORD : 0; word < 4; word++, offset += sizeof(uint32_t))
        fields[count++] =
            (struct field){BPF_W, SKF_NET_OFF + offset, ntohl(source->address.s6_addr32[word])};
    return count;
}

// It accepts the datagram if every field matches, and else goes on to the next rule.
static struct sock_filter *add_rule(struct sock_filter *next, const struct endpoint *source) {
    struct field fields[MAX_FIELDS];
    int count = list_fields(source, fields);
    for (int i = 0; i < count; i++) {
        int rest_of_rule = 2 * (count - i) - 1;
        *next++ =
            (struct sock_filter)BPF_STMT(BPF_LD | BPF_ABS | fields[i].width, fields[i].offset);
        *next++ = (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, fields[i].value, 0, rest_of_rule);
    }
    *next++ = (struct sock_filter)BPF_STMT(BPF_RET, UINT32_MAX);
    return next;
}

int filter_attach(int host, const struct allowed_addresses *addresses) {
    struct sock_filter *code = calloc(addresses->count * MAX_RULE_LENGTH + 1, sizeof *code);
    if (!code)
        return -ENOMEM;
    struct sock_filter *next = code;
    for (size_t i = 0; i < addresses->count; i++)
        if (addresses->list[i].access == LFI_CONNECT)
            next = add_rule(next, &addresses->list[i].endpoint);
    *next++ = (struct sock_filter)BPF_STMT(BPF_RET, 0);

    struct sock_fprog program = {next - code, code};
    int error = next - code > BPF_MAXINSNS ? -ENOMEM : 0;
    if (!error && setsockopt(host, SOL_SOCKET, SO_ATTACH_FILTER, &program, sizeof program) != 0)
        error = -errno;
    free(code);
    return error;
}
