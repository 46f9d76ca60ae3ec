// A standard stream as the host set it: bytes in its memory, or a descriptor that it lent.
#ifndef LFI_STREAM_BUFFER_H
#define LFI_STREAM_BUFFER_H

#include <stdbool.h>
#include <stddef.h>

#include "files/transfer.h"

struct stream_buffer {
    char *bytes; // NULL until there are some
    size_t size;
    size_t capacity;
    size_t max_size; // of output
    size_t position; // in input
    int lent;        // if is_lent. The guest's closing it does not change that.
    bool is_lent;
};

// For `more` bytes and a terminator.
bool stream_buffer_make_room(struct stream_buffer *buffer, size_t more);
void stream_buffer_clear(struct stream_buffer *buffer);

// It behaves as one end of a pipe. Returns a call's result.
long stream_buffer_transfer(struct task *task, struct stream_buffer *buffer,
                            enum direction direction, const struct guest_iovec *ranges, int count);

#endif
