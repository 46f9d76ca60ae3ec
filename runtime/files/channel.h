// Bytes on their way from one open file to another, inside the runtime. A pipe is one channel, and
// a socket pair is two. A channel wakes the `changes` of its files, and waits there.
#ifndef LFI_CHANNEL_H
#define LFI_CHANNEL_H

#include <limits.h>
#include <sys/socket.h>

#include "files/descriptors.h"

enum { DEFAULT_CHANNEL_LIMIT = 64 << 10, MAX_CHANNEL_LIMIT = 1 << 20 };

// Others may read this. Only channel.c changes it.
struct channel {
    struct open_file *ends[2]; // by direction. NULL once closed.
    char *ring;
    uint32_t capacity; // a power of two, or 0. It grows as the ring fills.
    uint32_t start;
    uint32_t size;  // messages' lengths included
    uint32_t limit; // on `size`, which one message may overshoot, and on each message
    bool has_messages;
    bool is_shut[2]; // by direction. Either makes writes fail, and reads end once it is empty.
};

// NULL for want of memory. It holds no reference: each file calls channel_close as it is released.
struct channel *channel_new(struct open_file *reader, struct open_file *writer, bool has_messages);
void channel_shut(struct channel *channel, enum direction end);
// Shuts that end too. The second frees the channel.
void channel_close(struct channel *channel, enum direction end);

// From PIPE_BUF to MAX_CHANNEL_LIMIT. What it holds already stays.
void channel_set_limit(struct channel *channel, uint32_t limit);

// These give a call's result, and use task->call.progress. They give -EAGAIN rather than wait with
// MSG_DONTWAIT, if that end's file is non-blocking, or once task->call.deadline has passed.

// Also takes MSG_PEEK, MSG_WAITALL, and MSG_TRUNC for a message's whole length.
long channel_read(struct task *task, struct channel *channel, const struct guest_iovec *ranges,
                  int count, int flags);
// If the channel is shut it raises SIGPIPE, as a pipe does. A message over the limit gives
// -EMSGSIZE.
long channel_write(struct task *task, struct channel *channel, const struct guest_iovec *ranges,
                   int count, int flags);
// Waits for a change at that end.
long channel_wait(struct task *task, struct open_file *end, int flags);

// Serves FIONREAD: the bytes that one read could take, which are all, or the first message's.
long channel_ioctl(struct task *task, const struct channel *channel, unsigned request,
                   lfi_ptr argument);

static inline bool channel_is_shut(const struct channel *channel) {
    return channel->is_shut[READING] || channel->is_shut[WRITING];
}

static inline bool channel_has_data(const struct channel *channel) {
    return channel->size != 0;
}

// Whether any message, or any write of up to PIPE_BUF bytes, would fit.
static inline bool channel_has_room(const struct channel *channel) {
    return channel->size + PIPE_BUF <= channel->limit;
}

#endif
