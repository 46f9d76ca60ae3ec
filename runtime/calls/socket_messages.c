// Sending and receiving.
#include "calls/calls.h"
#include "files/host_io.h"
#include "network/socket.h"

// Not MSG_FASTOPEN, which connects, nor MSG_ZEROCOPY, which pins the guest's pages.
static const int allowed_flags[] = {
    [READING] = MSG_DONTWAIT | MSG_NOSIGNAL | MSG_PEEK | MSG_TRUNC | MSG_WAITALL | MSG_CMSG_CLOEXEC,
    [WRITING] = MSG_DONTWAIT | MSG_NOSIGNAL | MSG_MORE | MSG_EOR | MSG_CONFIRM,
};

struct guest_msghdr {
    lfi_ptr name;
    int name_size;
    lfi_ptr ranges;
    uint64_t count;
    lfi_ptr control;
    uint64_t control_size;
    int flags;
};

#define FIELD_OF(header, field) ((lfi_ptr){(header).bits + offsetof(struct guest_msghdr, field)})

static long transfer(struct task *task, int number, enum direction direction,
                     struct message *message) {
    struct open_file *file;
    int error = hold_socket(task, number, &file);
    if (error)
        return error;
    if (message->flags & ~allowed_flags[direction])
        return -EOPNOTSUPP;
    return socket_transfer(task, file, direction, message);
}

DEFINE_CALL(sendto) {
    struct guest_iovec range = {arg[1].pointer, arg[2].word};
    if (range.size > SLOT_SIZE)
        return -EFAULT;
    struct message message = {.ranges = &range, .count = 1, .flags = arg[3].integer};
    int error = 0;
    if (arg[4].pointer.bits)
        error = socket_name_read(task, arg[4].pointer, arg[5].integer, &message.name);
    return error ? error : transfer(task, arg[0].integer, WRITING, &message);
}

DEFINE_CALL(recvfrom) {
    struct guest_iovec range = {arg[1].pointer, arg[2].word};
    if (range.size > SLOT_SIZE)
        return -EFAULT;
    struct message message = {.ranges = &range, .count = 1, .flags = arg[3].integer};
    long size = transfer(task, arg[0].integer, READING, &message);
    if (size < 0 || !arg[4].pointer.bits)
        return size;
    int error = socket_name_write(task, arg[4].pointer, arg[5].pointer, message.name);
    return error ? error : size;
}

static int read_header(struct task *task, lfi_ptr address, struct guest_msghdr *header,
                       struct guest_iovec ranges[IOV_MAX]) {
    if (guest_read(task, header, address, sizeof *header) != 0)
        return -EFAULT;
    if (header->count > IOV_MAX)
        return -EMSGSIZE;
    return read_guest_ranges(task, ranges, header->ranges, header->count);
}

DEFINE_CALL(sendmsg) {
    struct guest_msghdr header;
    struct guest_iovec ranges[IOV_MAX];
    int error = read_header(task, arg[1].pointer, &header, ranges);
    if (error)
        return error;
    // They choose sources, interfaces and routes, and pass descriptors.
    if (header.control_size)
        return -EOPNOTSUPP;
    struct message message = {
        .ranges = ranges, .count = (int)header.count, .flags = arg[2].integer};
    if (header.name.bits)
        error = socket_name_read(task, header.name, header.name_size, &message.name);
    return error ? error : transfer(task, arg[0].integer, WRITING, &message);
}

// The kernel gets no room for control messages, so it closes any descriptor that a lent stream
// brings.
DEFINE_CALL(recvmsg) {
    lfi_ptr address = arg[1].pointer;
    struct guest_msghdr header;
    struct guest_iovec ranges[IOV_MAX];
    int error = read_header(task, address, &header, ranges);
    if (error)
        return error;
    struct message message = {
        .ranges = ranges, .count = (int)header.count, .flags = arg[2].integer};
    long size = transfer(task, arg[0].integer, READING, &message);
    if (size < 0)
        return size;
    if (header.name.bits)
        error = socket_name_write(task, header.name, FIELD_OF(address, name_size), message.name);
    if (!error)
        error =
            guest_write(task, FIELD_OF(address, control_size), &(uint64_t){0}, sizeof(uint64_t));
    if (!error)
        error = guest_write(task, FIELD_OF(address, flags), &message.result_flags, sizeof(int));
    return error ? error : size;
}
