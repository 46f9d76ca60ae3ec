// A file's position, size and storage.
#include <sys/syscall.h>
#include <unistd.h>

#include "calls/calls.h"
#include "files/devices.h"
#include "files/host_io.h"
#include "files/opening.h"

static bool is_like_pipe(const struct open_file *file) {
    return file->format == S_IFIFO || (file->kind == FILE_OTHER && !is_open_device(file));
}

DEFINE_CALL(lseek) {
    struct open_file *file = call_file(task, arg[0].integer);
    if (!file || is_like_pipe(file))
        return file ? -ESPIPE : -EBADF;
    if (is_open_device(file))
        return 0;
    if (file->kind != FILE_VIRTUAL)
        return host_call(task, SYS_lseek, file->host, arg[1].offset, arg[2].integer);
    if (arg[2].integer != SEEK_SET || arg[1].offset < 0)
        return -EINVAL;
    file->position = arg[1].offset;
    return arg[1].offset;
}

static long resize(struct task *task, const struct open_file *file, off_t size) {
    return file->is_writable ? host_resize(task, file->host, size) : -EINVAL;
}

DEFINE_CALL(ftruncate) {
    const struct open_file *file = call_file(task, arg[0].integer);
    return file ? resize(task, file, arg[1].offset) : -EBADF;
}

DEFINE_CALL(truncate) {
    SCOPED_PLACE(place);
    int error = place_resolve(task, AT_FDCWD, arg[0].pointer, RESOLVE_FOLLOW, 0, &place);
    if (error)
        return error;
    if (!S_ISREG(place.status.st_mode))
        return S_ISDIR(place.status.st_mode) ? -EISDIR : -EINVAL;
    if (place.file)
        return resize(task, place.file, arg[1].offset);
    int host = open_granted(task, &place, O_WRONLY | O_NONBLOCK, 0);
    if (host < 0)
        return host;
    long result = host_resize(task, host, arg[1].offset);
    close(host);
    return result;
}

DEFINE_CALL(fallocate) {
    enum { SERVED = FALLOC_FL_KEEP_SIZE | FALLOC_FL_PUNCH_HOLE | FALLOC_FL_ZERO_RANGE };
    const struct open_file *file = call_file(task, arg[0].integer);
    if (!file || !file_allows(file, WRITING))
        return -EBADF;
    if (is_like_pipe(file))
        return -ESPIPE;
    if (!file->is_writable || (arg[1].integer & ~SERVED))
        return -EOPNOTSUPP;
    return host_allocate(task, file->host, arg[1].integer, arg[2].offset, arg[3].offset);
}

// Advice has no effect. The host's cache is not the guest's to empty.
DEFINE_CALL(fadvise64) {
    const struct open_file *file = descriptors_get(&task->process->descriptors, arg[0].integer);
    if (!file || is_like_pipe(file))
        return file ? -ESPIPE : -EBADF;
    return arg[2].offset < 0 || (unsigned)arg[3].integer > POSIX_FADV_NOREUSE ? -EINVAL : 0;
}

static long synchronize(struct task *task, int descriptor, long call) {
    const struct open_file *file = call_file(task, descriptor);
    if (!file || file->host < 0 || file->kind == FILE_OTHER)
        return file ? -EINVAL : -EBADF;
    return host_wait(task, call, file->host);
}

DEFINE_CALL(fsync) {
    return synchronize(task, arg[0].integer, SYS_fsync);
}

DEFINE_CALL(fdatasync) {
    return synchronize(task, arg[0].integer, SYS_fdatasync);
}

// What the runtime serves itself has no storage to write to.
DEFINE_CALL(syncfs) {
    const struct open_file *file = call_file(task, arg[0].integer);
    if (!file)
        return -EBADF;
    return file->host < 0 ? 0 : host_wait(task, SYS_syncfs, file->host);
}
