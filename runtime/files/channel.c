// A message is its length and then its bytes, padded so that no length wraps around the ring.
// A writer waits only while the channel has no room, so only the read that makes room wakes it.
#include "files/channel.h"

#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>

#include "calls/calls.h"
#include "charges.h"

enum { LEAST_CAPACITY = 256, HEADER_SIZE = sizeof(uint32_t) };

static uint64_t lesser(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}

struct channel *channel_new(struct open_file *reader, struct open_file *writer, bool has_messages) {
    struct channel *channel = malloc(sizeof *channel);
    if (channel)
        *channel = (struct channel){
            .ends = {reader, writer}, .limit = DEFAULT_CHANNEL_LIMIT, .has_messages = has_messages};
    return channel;
}

static void wake(const struct channel *channel, enum direction end) {
    if (channel->ends[end])
        wait_queue_wake(&channel->ends[end]->changes);
}

void channel_shut(struct channel *channel, enum direction end) {
    channel->is_shut[end] = true;
    wake(channel, READING);
    wake(channel, WRITING);
}

void channel_close(struct channel *channel, enum direction end) {
    lfi_sandbox *sandbox = channel->ends[end]->sandbox;
    channel->ends[end] = NULL;
    channel_shut(channel, end);
    if (channel->ends[READING] || channel->ends[WRITING])
        return;
    refund(sandbox, channel->capacity);
    free(channel->ring);
    free(channel);
}

void channel_set_limit(struct channel *channel, uint32_t limit) {
    channel->limit = limit < PIPE_BUF ? PIPE_BUF : lesser(limit, MAX_CHANNEL_LIMIT);
    wake(channel, WRITING);
}

static uint32_t *header_at(const struct channel *channel, uint32_t offset) {
    return (uint32_t *)(channel->ring + ((channel->start + offset) & (channel->capacity - 1)));
}

static uint32_t available(const struct channel *channel) {
    return channel->has_messages && channel->size ? *header_at(channel, 0) : channel->size;
}

long channel_ioctl(struct task *task, const struct channel *channel, unsigned request,
                   lfi_ptr argument) {
    uint32_t size = available(channel);
    return request == FIONREAD ? guest_write(task, argument, &size, sizeof size) : -ENOTTY;
}

static bool reserve(lfi_sandbox *sandbox, struct channel *channel, uint32_t amount) {
    if (channel->size + amount <= channel->capacity)
        return true;
    uint32_t capacity = LEAST_CAPACITY;
    while (capacity < channel->size + amount)
        capacity *= 2;
    char *ring = charged_realloc(sandbox, channel->ring, capacity, capacity - channel->capacity);
    if (!ring)
        return false;
    uint32_t end = channel->start + channel->size;
    if (end > channel->capacity) // unwrap
        memcpy(ring + channel->capacity, ring, end - channel->capacity);
    channel->ring = ring;
    channel->capacity = capacity;
    return true;
}

// A read or a write. An earlier try has moved the first `done` bytes.
struct request {
    struct task *task;
    enum direction direction;
    const struct guest_iovec *ranges;
    int flags;
    uint64_t done, left;
};

static struct request request_for(struct task *task, enum direction direction,
                                  const struct guest_iovec *ranges, int count, int flags) {
    uint64_t total = 0;
    for (int i = 0; i < count; i++)
        total += ranges[i].size;
    // The guest may have shortened its ranges since.
    uint64_t done = lesser(task->call.progress, total);
    return (struct request){task, direction, ranges, flags, done, total - done};
}

// Moves the request's next `amount` bytes, which start at `offset` in the channel.
static bool copy(struct request *request, const struct channel *channel, uint32_t offset,
                 uint32_t amount) {
    const struct guest_iovec *range = request->ranges;
    uint64_t passed = request->done;
    for (uint32_t moved = 0, size; moved < amount; moved += size, passed += size) {
        while (passed >= range->size)
            passed -= range++->size;
        uint32_t position = (channel->start + offset + moved) & (channel->capacity - 1);
        size = lesser(lesser(amount - moved, channel->capacity - position), range->size - passed);
        lfi_ptr guest = {range->base.bits + passed};
        if (request->direction == READING
                ? guest_write(request->task, guest, channel->ring + position, size)
                : guest_read(request->task, channel->ring + position, guest, size))
            return false;
    }
    request->done += amount;
    request->left -= amount;
    return true;
}

// What has been moved counts for more than why the rest cannot be.
static long stop(const struct request *request, long reason) {
    request->task->call.progress = request->done;
    return request->done && reason != CALL_WAITS ? (long)request->done : reason;
}

long channel_wait(struct task *task, struct open_file *end, int flags) {
    if ((flags & MSG_DONTWAIT) || end->is_nonblocking || call_has_timed_out(task))
        return -EAGAIN;
    return task_wait(task, &end->changes);
}

static void consume(struct channel *channel, uint32_t amount) {
    bool had_room = channel_has_room(channel);
    channel->size -= amount;
    channel->start = channel->size ? (channel->start + amount) & (channel->capacity - 1) : 0;
    if (!had_room && channel_has_room(channel))
        wake(channel, WRITING);
}

static void append(struct channel *channel, uint32_t amount) {
    channel->size += amount;
    wake(channel, READING);
}

static long read_message(struct request *request, struct channel *channel) {
    uint32_t length = available(channel);
    if (!copy(request, channel, HEADER_SIZE, lesser(length, request->left)))
        return -EFAULT;
    if (!(request->flags & MSG_PEEK))
        consume(channel, HEADER_SIZE + align_up(length, HEADER_SIZE));
    return request->flags & MSG_TRUNC ? length : (long)request->done;
}

__attribute__((noinline)) static long read_in_general(struct task *task, struct channel *channel,
                                                      const struct guest_iovec *ranges, int count,
                                                      int flags) {
    struct request request = request_for(task, READING, ranges, count, flags);
    if (!channel->has_messages) {
        uint32_t amount = lesser(channel->size, request.left);
        if (!copy(&request, channel, 0, amount))
            return stop(&request, -EFAULT);
        if (!(flags & MSG_PEEK))
            consume(channel, amount);
        bool wants_all = (flags & (MSG_WAITALL | MSG_PEEK)) == MSG_WAITALL;
        if (!request.left || (request.done && !wants_all))
            return (long)request.done;
    } else if (channel_has_data(channel)) {
        return read_message(&request, channel);
    }
    return stop(&request,
                channel_is_shut(channel) ? 0 : channel_wait(task, channel->ends[READING], flags));
}

long channel_read(struct task *task, struct channel *channel, const struct guest_iovec *ranges,
                  int count, int flags) {
    if (count != 1 || flags || channel->has_messages || !ranges->size)
        return read_in_general(task, channel, ranges, count, flags);
    if (!channel_has_data(channel))
        return channel_is_shut(channel) ? 0 : channel_wait(task, channel->ends[READING], 0);
    uint32_t amount = lesser(channel->size, ranges->size);
    if (channel->start + amount > channel->capacity)
        return read_in_general(task, channel, ranges, 1, 0);
    if (guest_write(task, ranges->base, channel->ring + channel->start, amount) != 0)
        return -EFAULT;
    consume(channel, amount);
    return amount;
}

static long write_message(struct request *request, struct channel *channel) {
    if (request->left > channel->limit)
        return -EMSGSIZE;
    if (!channel_has_room(channel))
        return channel_wait(request->task, channel->ends[WRITING], request->flags);
    uint32_t length = request->left, amount = HEADER_SIZE + align_up(length, HEADER_SIZE);
    if (!reserve(request->task->sandbox, channel, amount))
        return -ENOMEM;
    if (!copy(request, channel, channel->size + HEADER_SIZE, length))
        return -EFAULT;
    *header_at(channel, channel->size) = length;
    append(channel, amount);
    return length;
}

__attribute__((noinline)) static long write_in_general(struct task *task, struct channel *channel,
                                                       const struct guest_iovec *ranges, int count,
                                                       int flags) {
    struct request request = request_for(task, WRITING, ranges, count, flags);
    if (!request.left && !channel->has_messages)
        return (long)request.done;
    if (channel_is_shut(channel)) {
        signal_raise(task, SIGPIPE);
        return stop(&request, -EPIPE);
    }
    if (channel->has_messages)
        return write_message(&request, channel);

    uint32_t amount = lesser(channel->limit - lesser(channel->size, channel->limit), request.left);
    bool is_atomic = request.done + request.left <= PIPE_BUF;
    if (amount == request.left || (amount && !is_atomic)) {
        if (!reserve(task->sandbox, channel, amount))
            return stop(&request, -ENOMEM);
        if (!copy(&request, channel, channel->size, amount))
            return stop(&request, -EFAULT);
        append(channel, amount);
    }
    return stop(&request, request.left ? channel_wait(task, channel->ends[WRITING], flags) : 0);
}

long channel_write(struct task *task, struct channel *channel, const struct guest_iovec *ranges,
                   int count, int flags) {
    uint32_t end = channel->start + channel->size;
    if (count != 1 || channel->has_messages || channel_is_shut(channel) || task->call.progress ||
        !ranges->size || end + ranges->size > lesser(channel->capacity, channel->limit))
        return write_in_general(task, channel, ranges, count, flags);
    uint32_t amount = ranges->size;
    if (guest_read(task, channel->ring + end, ranges->base, amount) != 0)
        return -EFAULT;
    append(channel, amount);
    return amount;
}
