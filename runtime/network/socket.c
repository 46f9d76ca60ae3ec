// What the kinds of socket share.
#include "network/socket.h"

#include <stdlib.h>

#include "calls/calls.h"

int hold_socket(struct task *task, int number, struct open_file **result) {
    struct open_file *file = *result = call_file(task, number);
    if (!file)
        return -EBADF;
    return socket_type_of(file) < 0 ? -ENOTSOCK : 0;
}

int socket_type_of(const struct open_file *file) {
    if (file->type == &host_socket_type || is_inert(file) || is_pair(file))
        return ((const struct socket *)file->object)->type;
    int type;
    socklen_t size = sizeof type;
    if (!is_lent(file) || getsockopt(file->host, SOL_SOCKET, SO_TYPE, &type, &size) != 0)
        return -ENOTSOCK;
    return type;
}

int socket_new(struct task *task, const struct file_type *type, int host, struct socket socket,
               int flags, struct open_file **result) {
    int error = anonymous_file_new(task, type, host, flags | O_RDWR, result);
    if (error)
        return error;
    (*result)->object = malloc(sizeof socket);
    if (!(*result)->object) {
        open_file_release(*result);
        return -ENOMEM;
    }
    *(struct socket *)(*result)->object = socket;
    return 0;
}

void socket_start_timeout(struct task *task, const struct open_file *file,
                          enum direction direction) {
    const struct socket *socket = file->object;
    if (is_lent(file) || !socket->timeouts[direction] || task->call.deadline)
        return;
    task->call.deadline = nanoseconds_on(CLOCK_MONOTONIC) + socket->timeouts[direction];
    task->call.never_restarts = true;
}

uint64_t message_size(const struct message *message) {
    uint64_t size = 0;
    for (int i = 0; i < message->count; i++)
        size += message->ranges[i].size;
    return size;
}

long socket_transfer(struct task *task, struct open_file *file, enum direction direction,
                     struct message *message) {
    socket_start_timeout(task, file, direction);
    return is_pair(file) ? socket_pair_transfer(task, file, direction, message)
                         : host_socket_transfer(task, file, direction, message);
}

long socket_read_or_write(struct task *task, struct open_file *file, enum direction direction,
                          const struct guest_iovec *ranges, int count) {
    struct message message = {.ranges = ranges, .count = count};
    if (direction == READING && message_size(&message) == 0)
        return 0;
    return socket_transfer(task, file, direction, &message);
}

int socket_name_read(struct task *task, lfi_ptr address, int size, struct socket_name *name) {
    if (size < 0 || (size_t)size > sizeof(struct sockaddr_storage))
        return -EINVAL;
    *name = (struct socket_name){.v6 = {0}, .size = size < MAX_NAME_SIZE ? size : MAX_NAME_SIZE};
    return guest_read(task, &name->v6, address, name->size);
}

int socket_name_write(struct task *task, lfi_ptr address, lfi_ptr size, struct socket_name name) {
    // A lent stream's name could be a path of the host's.
    if (name.size > 0 && name.any.sa_family != AF_INET && name.any.sa_family != AF_INET6)
        name.size = sizeof name.any.sa_family;
    int capacity;
    if (guest_read(task, &capacity, size, sizeof capacity) != 0)
        return -EFAULT;
    if (capacity < 0)
        return -EINVAL;
    size_t fitting = (size_t)capacity < name.size ? (size_t)capacity : name.size;
    int error = guest_write(task, address, &name.v6, fitting);
    return error ? error : guest_write(task, size, &name.size, sizeof name.size);
}
