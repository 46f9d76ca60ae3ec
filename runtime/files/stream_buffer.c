#include "files/stream_buffer.h"

#include <errno.h>
#include <stdint.h>
#include <stdlib.h>

bool stream_buffer_make_room(struct stream_buffer *buffer, size_t more) {
    if (more < buffer->capacity - buffer->size)
        return true;
    if (more > PTRDIFF_MAX - 2 * buffer->size)
        return false;
    size_t capacity = 2 * buffer->size + more + 1;
    char *grown = realloc(buffer->bytes, capacity);
    if (!grown)
        return false;
    buffer->bytes = grown;
    buffer->capacity = capacity;
    return true;
}

void stream_buffer_clear(struct stream_buffer *buffer) {
    if (buffer->bytes)
        free(buffer->bytes);
    *buffer = (struct stream_buffer){0};
}

static long read_buffer(struct task *task, struct stream_buffer *buffer, struct guest_iovec range) {
    size_t left = buffer->size - buffer->position, size = range.size < left ? range.size : left;
    if (size > 0 && guest_write(task, range.base, buffer->bytes + buffer->position, size) != 0)
        return -EFAULT;
    buffer->position += size;
    return (long)size;
}

static long write_buffer(const struct task *task, struct stream_buffer *buffer,
                         struct guest_iovec range) {
    size_t left = buffer->max_size - buffer->size, size = range.size < left ? range.size : left;
    if (!guest_range(task, range.base, range.size))
        return -EFAULT;
    if (size == 0)
        return range.size ? -ENOSPC : 0;
    if (!stream_buffer_make_room(buffer, size))
        return -ENOMEM;
    int error = guest_read(task, buffer->bytes + buffer->size, range.base, size);
    buffer->size += error ? 0 : size;
    buffer->bytes[buffer->size] = '\0';
    return error ? error : (long)size;
}

long stream_buffer_transfer(struct task *task, struct stream_buffer *buffer,
                            enum direction direction, const struct guest_iovec *ranges, int count) {
    long total = 0;
    for (int i = 0; i < count; i++) {
        long size = direction == READING ? read_buffer(task, buffer, ranges[i])
                                         : write_buffer(task, buffer, ranges[i]);
        if (size < 0)
            return total ? total : size;
        total += size;
    }
    return total;
}
