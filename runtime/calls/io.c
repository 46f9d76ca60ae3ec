// Reading and writing.
#include <limits.h>

#include "calls/calls.h"
#include "files/devices.h"
#include "files/host_io.h"

static long transfer(struct task *task, struct open_file *file, enum direction direction,
                     const struct guest_iovec *ranges, int count, off_t offset) {
    if (offset != AT_FILE_POSITION && (file->type || file->kind == FILE_BUFFER) &&
        !is_open_device(file))
        return -ESPIPE;
    if (!file_allows(file, direction))
        return -EBADF;
    if (file->type && file->type->transfer)
        return file->type->transfer(task, file, direction, ranges, count);
    if (file->kind == FILE_BUFFER)
        return stream_buffer_transfer(task, file->buffer, direction, ranges, count);
    if (file->host < 0)
        return file->kind == FILE_VIRTUAL ? -EISDIR : -EINVAL;
    long error = file->kind == FILE_STREAM ? terminal_check_transfer(task, file, direction) : 0;
    if (error)
        return task->call.progress ? (long)task->call.progress : error;
    return host_transfer(task, file, direction, ranges, count, offset);
}

// Pipes and regular files are quick enough for the rest of `transfer` to show.
__attribute__((always_inline)) static inline long
transfer_one(struct task *task, const call_argument *arg, enum direction direction, off_t offset) {
    struct guest_iovec range = {arg[1].pointer, arg[2].word};
    struct open_file *file = call_file(task, arg[0].integer);
    if (!file || range.size > SLOT_SIZE)
        return file ? -EFAULT : -EBADF;
    if (offset == AT_FILE_POSITION && file->type && file->type->transfer &&
        file_allows(file, direction))
        return file->type->transfer(task, file, direction, &range, 1);
    if (file->format == S_IFREG && (direction == READING || task->sandbox->system))
        return host_transfer_regular(task, file->host, direction, range, offset);
    return transfer(task, file, direction, &range, 1, offset);
}

static long transfer_many(struct task *task, const call_argument *arg, enum direction direction,
                          off_t offset) {
    struct open_file *file = call_file(task, arg[0].integer);
    int count = arg[2].integer;
    if (!file || count < 0 || count > IOV_MAX)
        return file ? -EINVAL : -EBADF;
    struct guest_iovec ranges[count + 1];
    if (read_guest_ranges(task, ranges, arg[1].pointer, count) != 0)
        return -EFAULT;
    return transfer(task, file, direction, ranges, count, offset);
}

DEFINE_CALL(read) {
    return transfer_one(task, arg, READING, AT_FILE_POSITION);
}

DEFINE_CALL(readv) {
    return transfer_many(task, arg, READING, AT_FILE_POSITION);
}

DEFINE_CALL(pread64) {
    return arg[3].offset < 0 ? -EINVAL : transfer_one(task, arg, READING, arg[3].offset);
}

DEFINE_CALL(preadv) {
    return arg[3].offset < 0 ? -EINVAL : transfer_many(task, arg, READING, arg[3].offset);
}

DEFINE_CALL(write) {
    return transfer_one(task, arg, WRITING, AT_FILE_POSITION);
}

DEFINE_CALL(writev) {
    return transfer_many(task, arg, WRITING, AT_FILE_POSITION);
}

DEFINE_CALL(pwrite64) {
    return arg[3].offset < 0 ? -EINVAL : transfer_one(task, arg, WRITING, arg[3].offset);
}

DEFINE_CALL(pwritev) {
    return arg[3].offset < 0 ? -EINVAL : transfer_many(task, arg, WRITING, arg[3].offset);
}
