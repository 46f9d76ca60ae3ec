// A guest's socket is one of four things:
//
//   a TCP or UDP socket   the host's, and never blocking there. policy.h says whom it may reach.
//   an inert one          stands in for that if no address is granted, to learn which is wanted
//   one of a pair         two channels, inside the runtime
//   a lent stream         the host's, of any family. The guest may move bytes and ask about it.
#ifndef LFI_SOCKET_H
#define LFI_SOCKET_H

#include "files/anonymous.h"
#include "files/channel.h"
#include "network/endpoint.h"

// The most that the kernel keeps for a TCP or UDP socket, each way.
enum { SOCKET_BUFFER_SIZE = 256 << 10 };

// The `object` of its file. A lent stream has none.
struct socket {
    int family;
    int type;
    int64_t timeouts[2]; // by direction, in nanoseconds, or 0 for none

    bool is_bound_to_grant; // TCP
    struct endpoint peer;   // UDP: the port is 0 until it connects
    size_t filtered_grants; // UDP: how many the sandbox had when its filter was made

    struct channel *channels[2]; // a pair's, by direction
    int creator;                 // a pair's
};

// What one call sends or receives.
struct message {
    const struct guest_iovec *ranges;
    int count;
    int flags;
    struct socket_name name; // of size 0 if there is none
    int result_flags;
};

uint64_t message_size(const struct message *message);

extern const struct file_type host_socket_type, inert_socket_type, socket_pair_type;

static inline bool is_lent(const struct open_file *file) {
    return file->kind == FILE_STREAM;
}

// It has no host descriptor, so a guest with no grant never reaches the kernel's network code.
static inline bool is_inert(const struct open_file *file) {
    return file->type == &inert_socket_type;
}

static inline bool is_pair(const struct open_file *file) {
    return file->type == &socket_pair_type;
}

// As call_file, for a socket. Returns 0, -EBADF or -ENOTSOCK.
int hold_socket(struct task *task, int number, struct open_file **result);

// As anonymous_file_new.
int socket_new(struct task *task, const struct file_type *type, int host, struct socket socket,
               int flags, struct open_file **result);

// SOCK_STREAM and so on, or a negated errno.
int socket_type_of(const struct open_file *file);
// Gives the call the deadline that the socket's options ask for.
void socket_start_timeout(struct task *task, const struct open_file *file,
                          enum direction direction);

// Each returns 0 or a negated errno. `size` is the size of the guest's name, or points to it.
int socket_name_read(struct task *task, lfi_ptr address, int size, struct socket_name *name);
int socket_name_write(struct task *task, lfi_ptr address, lfi_ptr size, struct socket_name name);

// The rest give a call's result.

long socket_transfer(struct task *task, struct open_file *file, enum direction direction,
                     struct message *message);
long socket_read_or_write(struct task *task, struct open_file *file, enum direction direction,
                          const struct guest_iovec *ranges, int count);

// host_socket.c
long host_socket_open(struct task *task, int family, int type, int protocol, int flags);
long host_socket_listen(struct open_file *file, int backlog);
long host_socket_accept(struct task *task, struct open_file *file, int flags,
                        struct socket_name *peer);
long host_socket_connect(struct task *task, struct open_file *file, const struct socket_name *name);

// host_transfer.c, which serves lent streams too.
long host_socket_transfer(struct task *task, struct open_file *file, enum direction direction,
                          struct message *message);

// pair.c
long socket_pair_open(struct task *task, int type, int flags, lfi_ptr result);
long socket_pair_transfer(struct task *task, struct open_file *file, enum direction direction,
                          struct message *message);

#endif
