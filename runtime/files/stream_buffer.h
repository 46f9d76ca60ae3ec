// The bytes of a standard stream that lives in the host's memory.
#ifndef LFI_STREAM_BUFFER_H
#define LFI_STREAM_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

struct stream_buffer {
    char *bytes; // NULL until there are some
    size_t size;
    size_t capacity;
    size_t max_size; // of output
    size_t position; // in input
};

// For `more` bytes and a terminator.
bool stream_buffer_make_room(struct stream_buffer *buffer, size_t more);
void stream_buffer_clear(struct stream_buffer *buffer);

#endif
