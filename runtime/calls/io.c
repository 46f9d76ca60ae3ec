// Reading and writing. The kernel copies straight to and from checked ranges of the slot.
#include <dirent.h>
#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "calls/calls.h"

enum direction { READING, WRITING };
enum { AT_FILE_POSITION = -1 };

struct guest_iovec {
    lfi_ptr base;
    uint64_t size;
};

static ssize_t host_transfer(int host, enum direction direction, const struct iovec *vectors,
                             int count, off_t offset) {
    if (offset != AT_FILE_POSITION)
        return (direction == READING ? preadv : pwritev)(host, vectors, count, offset);
    if (count != 1)
        return (direction == READING ? readv : writev)(host, vectors, count);
    return direction == READING ? read(host, vectors->iov_base, vectors->iov_len)
                                : write(host, vectors->iov_base, vectors->iov_len);
}

static long read_buffer(lfi_sandbox *sandbox, struct stream_buffer *buffer,
                        struct guest_iovec range) {
    size_t left = buffer->size - buffer->position, size = range.size < left ? range.size : left;
    if (size > 0 && guest_write(sandbox, range.base, buffer->bytes + buffer->position, size) != 0)
        return -EFAULT;
    buffer->position += size;
    return (long)size;
}

static long write_buffer(const lfi_sandbox *sandbox, struct stream_buffer *buffer,
                         struct guest_iovec range) {
    size_t left = buffer->max_size - buffer->size, size = range.size < left ? range.size : left;
    if (!guest_range(sandbox, range.base, range.size))
        return -EFAULT;
    if (size == 0)
        return range.size ? -ENOSPC : 0;
    if (!stream_buffer_make_room(buffer, size))
        return -ENOMEM;
    int error = guest_read(sandbox, buffer->bytes + buffer->size, range.base, size);
    buffer->size += error ? 0 : size;
    buffer->bytes[buffer->size] = '\0';
    return error ? error : (long)size;
}

// A buffer behaves as one end of a pipe.
static long transfer_buffered(lfi_sandbox *sandbox, const struct open_file *file,
                              enum direction direction, const struct guest_iovec *ranges,
                              int count) {
    if (file->access_mode != (direction == READING ? O_RDONLY : O_WRONLY))
        return -EBADF;
    long total = 0;
    for (int i = 0; i < count; i++) {
        long size = direction == READING ? read_buffer(sandbox, file->buffer, ranges[i])
                                         : write_buffer(sandbox, file->buffer, ranges[i]);
        if (size < 0)
            return total ? total : size;
        total += size;
    }
    return total;
}

static long transfer(lfi_sandbox *sandbox, int descriptor, enum direction direction,
                     const struct guest_iovec *ranges, int count, off_t offset) {
    const struct open_file *file = descriptors_get(&sandbox->descriptors, descriptor);
    if (!file)
        return -EBADF;
    if (file->kind == FILE_VIRTUAL)
        return direction == READING ? -EISDIR : -EBADF;
    if (file->kind == FILE_BUFFER)
        return offset == AT_FILE_POSITION
                   ? transfer_buffered(sandbox, file, direction, ranges, count)
                   : -ESPIPE;
    struct iovec vectors[IOV_MAX];
    uint64_t total = 0;
    for (int i = 0; i < count; i++) {
        void *bytes = direction == READING
                          ? guest_range_to_fill(sandbox, ranges[i].base, ranges[i].size)
                          : (void *)guest_range(sandbox, ranges[i].base, ranges[i].size);
        if (!bytes)
            return -EFAULT;
        vectors[i] = (struct iovec){bytes, ranges[i].size};
        total += ranges[i].size;
    }
    if (direction == READING)
        return host_result(host_transfer(file->host, READING, vectors, count, offset));
    sigset_t mask;
    begin_write(sandbox, &mask);
    long result = host_result(host_transfer(file->host, WRITING, vectors, count, offset));
    end_write(sandbox, &mask, (uint64_t)result != total);
    return result;
}

static long transfer_one(lfi_sandbox *sandbox, const call_argument *arg, enum direction direction,
                         off_t offset) {
    struct guest_iovec range = {arg[1].pointer, arg[2].word};
    return transfer(sandbox, arg[0].integer, direction, &range, 1, offset);
}

static long transfer_many(lfi_sandbox *sandbox, const call_argument *arg, enum direction direction,
                          off_t offset) {
    struct guest_iovec ranges[IOV_MAX];
    int count = arg[2].integer;
    if (count < 0 || count > IOV_MAX)
        return -EINVAL;
    int error = guest_read(sandbox, ranges, arg[1].pointer, count * sizeof *ranges);
    return error ? error : transfer(sandbox, arg[0].integer, direction, ranges, count, offset);
}

DEFINE_CALL(read) {
    return transfer_one(sandbox, arg, READING, AT_FILE_POSITION);
}

DEFINE_CALL(readv) {
    return transfer_many(sandbox, arg, READING, AT_FILE_POSITION);
}

DEFINE_CALL(pread64) {
    return arg[3].offset < 0 ? -EINVAL : transfer_one(sandbox, arg, READING, arg[3].offset);
}

DEFINE_CALL(preadv) {
    return arg[3].offset < 0 ? -EINVAL : transfer_many(sandbox, arg, READING, arg[3].offset);
}

DEFINE_CALL(write) {
    return transfer_one(sandbox, arg, WRITING, AT_FILE_POSITION);
}

DEFINE_CALL(writev) {
    return transfer_many(sandbox, arg, WRITING, AT_FILE_POSITION);
}

DEFINE_CALL(pwrite64) {
    return arg[3].offset < 0 ? -EINVAL : transfer_one(sandbox, arg, WRITING, arg[3].offset);
}

DEFINE_CALL(pwritev) {
    return arg[3].offset < 0 ? -EINVAL : transfer_many(sandbox, arg, WRITING, arg[3].offset);
}

DEFINE_CALL(lseek) {
    struct open_file *file = descriptors_get(&sandbox->descriptors, arg[0].integer);
    if (!file)
        return -EBADF;
    if (file->kind == FILE_BUFFER)
        return -ESPIPE;
    if (file->kind != FILE_VIRTUAL)
        return host_result(lseek(file->host, arg[1].offset, arg[2].integer));
    if (arg[2].integer != SEEK_SET || arg[1].offset < 0)
        return -EINVAL;
    file->position = arg[1].offset;
    return arg[1].offset;
}

static long list_virtual_directory(lfi_sandbox *sandbox, struct open_file *file, lfi_ptr buffer,
                                   uint32_t capacity) {
    uint32_t used = 0;
    const char *name;
    for (size_t length; (length = namespace_virtual_entry(&sandbox->files, file->directory,
                                                          file->position, &name));
         file->position++) {
        struct dirent64 entry;
        size_t size = align_up(offsetof(struct dirent64, d_name) + length + 1, sizeof(uint64_t));
        if (length > NAME_MAX || size > capacity - used)
            return used ? (long)used : -EINVAL;
        memset(&entry, 0, sizeof entry);
        entry.d_ino = entry.d_off = (off_t)file->position + 1;
        entry.d_reclen = size;
        entry.d_type = DT_DIR;
        memcpy(entry.d_name, name, length);
        if (guest_write(sandbox, (lfi_ptr){buffer.bits + used}, &entry, size) != 0)
            return -EFAULT;
        used += size;
    }
    return used;
}

DEFINE_CALL(getdents64) {
    struct open_file *file = descriptors_get(&sandbox->descriptors, arg[0].integer);
    if (!file || !file->directory)
        return file ? -ENOTDIR : -EBADF;
    uint32_t capacity = arg[2].word;
    void *buffer = guest_range_to_fill(sandbox, arg[1].pointer, capacity);
    if (!buffer)
        return -EFAULT;
    if (file->kind == FILE_VIRTUAL)
        return list_virtual_directory(sandbox, file, arg[1].pointer, capacity);
    return host_result(getdents64(file->host, buffer, capacity));
}

long resize_file(lfi_sandbox *sandbox, int host, off_t size) {
    sigset_t mask;
    begin_write(sandbox, &mask);
    long result = host_result(ftruncate(host, size));
    end_write(sandbox, &mask, result == -EFBIG);
    return result;
}

DEFINE_CALL(ftruncate) {
    const struct open_file *file = descriptors_get(&sandbox->descriptors, arg[0].integer);
    if (!file || !file->is_writable)
        return file ? -EINVAL : -EBADF;
    return resize_file(sandbox, file->host, arg[1].offset);
}

static long synchronize(lfi_sandbox *sandbox, int descriptor, int (*flush)(int)) {
    const struct open_file *file = descriptors_get(&sandbox->descriptors, descriptor);
    if (!file || file->host < 0)
        return file ? -EINVAL : -EBADF;
    return host_result(flush(file->host));
}

DEFINE_CALL(fsync) {
    return synchronize(sandbox, arg[0].integer, fsync);
}

DEFINE_CALL(fdatasync) {
    return synchronize(sandbox, arg[0].integer, fdatasync);
}
