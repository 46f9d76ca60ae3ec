#include "files/host_io.h"

#include <limits.h>
#include <poll.h>
#include <unistd.h>

#include "calls/calls.h"
#include "host_signals.h"
#include "signal_chain.h"

// SIGPIPE and SIGXFSZ -----------------------------------------------------------------------------

// A program has them blocked for its whole run. A call into a library cannot afford that. Nor can
// it skip this for a regular file, since the host may set a limit on file size at any time.
static void begin_write(const struct task *task, sigset_t *mask) {
    if (!task->sandbox->system)
        host_signals_block_write_signals(mask);
}

bool pass_on_write_signal(struct task *task) {
    int number = host_signals_take_write_signal();
    if (number)
        signal_raise(task, number);
    return number;
}

// Returns whether the write raised a signal.
static bool end_write(struct task *task, const sigset_t *mask, bool fell_short) {
    bool has_raised_signal = fell_short && pass_on_write_signal(task);
    if (!task->sandbox->system)
        real_sigmask(SIG_SETMASK, mask, NULL);
    return has_raised_signal;
}

long host_resize(struct task *task, int host, off_t size) {
    sigset_t mask;
    begin_write(task, &mask);
    long result = host_call(task, SYS_ftruncate, host, size);
    end_write(task, &mask, result == -EFBIG);
    return result;
}

long host_allocate(struct task *task, int host, int mode, off_t offset, off_t size) {
    sigset_t mask;
    begin_write(task, &mask);
    long result = host_call(task, SYS_fallocate, host, mode, offset, size);
    end_write(task, &mask, result == -EFBIG);
    return result;
}

// Transfers ---------------------------------------------------------------------------------------

struct transfer {
    int host;
    enum direction direction;
    struct iovec *vectors;
    int count;
    off_t offset;
    uint64_t size;
    bool has_raised_signal;
};

int read_guest_ranges(struct task *task, struct guest_iovec *ranges, lfi_ptr array, size_t count) {
    if (guest_read(task, ranges, array, count * sizeof *ranges) != 0)
        return -EFAULT;
    for (size_t i = 0; i < count; i++)
        if (ranges[i].size > SLOT_SIZE)
            return -EFAULT;
    return 0;
}

long host_vectors(struct task *task, enum direction direction, const struct guest_iovec *ranges,
                  int count, uint64_t skipped, uint64_t max_size, struct iovec *vectors) {
    uint64_t total = 0;
    for (int i = 0; i < count; i++) {
        char *bytes = direction == READING
                          ? guest_range_to_fill(task, ranges[i].base, ranges[i].size)
                          : (char *)guest_range(task, ranges[i].base, ranges[i].size);
        if (!bytes)
            return -EFAULT;
        uint64_t start = skipped < ranges[i].size ? skipped : ranges[i].size;
        uint64_t size = ranges[i].size - start, room = max_size - total;
        vectors[i] = (struct iovec){bytes + start, size < room ? size : room};
        total += vectors[i].iov_len;
        skipped -= start;
    }
    return (long)total;
}

static bool translate(struct task *task, struct transfer *transfer,
                      const struct guest_iovec *ranges, uint64_t skipped, uint64_t max_size) {
    long size = host_vectors(task, transfer->direction, ranges, transfer->count, skipped, max_size,
                             transfer->vectors);
    transfer->size = size;
    return size >= 0;
}

static long call_host(struct task *task, const struct transfer *transfer) {
    long number = transfer_call_number(transfer->direction, transfer->offset);
    if (transfer->count == 1)
        return host_call(task, number, transfer->host, (long)transfer->vectors->iov_base,
                         (long)transfer->size, transfer->offset);
    if (transfer->offset == AT_FILE_POSITION)
        number = transfer->direction == READING ? SYS_readv : SYS_writev;
    else
        number = transfer->direction == READING ? SYS_preadv : SYS_pwritev;
    return host_call(task, number, transfer->host, (long)transfer->vectors, transfer->count,
                     transfer->offset);
}

static long transfer_once(struct task *task, struct transfer *transfer) {
    if (transfer->direction == READING)
        return call_host(task, transfer);
    sigset_t mask;
    begin_write(task, &mask);
    long result = call_host(task, transfer);
    transfer->has_raised_signal = end_write(task, &mask, (uint64_t)result != transfer->size);
    return result;
}

static bool is_ready(const struct transfer *transfer) {
    struct pollfd entry = {transfer->host, transfer->direction == READING ? POLLIN : POLLOUT, 0};
    return poll(&entry, 1, 0) != 0;
}

// For a write that was interrupted part-way. Unlike -EINTR, a wait that is already over is sure to
// come back here before any handler runs, so the count is never lost.
static long carry_on(struct task *task) {
    task->call.deadline = nanoseconds_on(CLOCK_MONOTONIC);
    long result = task_wait(task, NULL);
    return result == CALL_WAITS ? result : (long)task->call.progress;
}

// A pipe, a terminal or a socket, where a signal can cut a write short.
static long transfer_slowly(struct task *task, const struct open_file *file,
                            struct transfer *transfer, const struct guest_iovec *ranges) {
    // A lent stream keeps the host's flags. Once it is ready, it takes PIPE_BUF bytes at once.
    bool must_poll = file->kind == FILE_STREAM && file->is_nonblocking;
    uint64_t max_size = must_poll && transfer->direction == WRITING ? PIPE_BUF : UINT64_MAX;
    uint64_t *done = &task->call.progress, total = transfer->size;
    for (;;) {
        if (!translate(task, transfer, ranges, *done, max_size))
            return -EFAULT;
        long result =
            must_poll && total && !is_ready(transfer) ? -EAGAIN : transfer_once(task, transfer);
        if (transfer->direction == READING || (result <= 0 && !*done))
            return result;
        if (is_unfinished(result))
            return carry_on(task);
        *done += result > 0 ? result : 0;
        if (result <= 0 || *done >= total || transfer->has_raised_signal)
            return (long)*done;
    }
}

long host_transfer(struct task *task, const struct open_file *file, enum direction direction,
                   const struct guest_iovec *ranges, int count, off_t offset) {
    struct iovec vectors[count + 1];
    struct transfer transfer = {.host = file->host,
                                .direction = direction,
                                .vectors = vectors,
                                .count = count,
                                .offset = offset};
    if (!translate(task, &transfer, ranges, 0, UINT64_MAX))
        return -EFAULT;
    return file->format == S_IFREG || offset != AT_FILE_POSITION
               ? transfer_once(task, &transfer)
               : transfer_slowly(task, file, &transfer, ranges);
}
