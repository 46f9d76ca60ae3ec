#include "files/stream_buffer.h"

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
