// What is known about a file.
#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/statvfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "calls/calls.h"
#include "files/devices.h"
#include "files/file_status.h"
#include "files/walk.h"

static int resolve(struct task *task, const call_argument *arg, int at_flags, struct place *place) {
    return place_resolve(task, arg[0].integer, arg[1].pointer, resolve_flags_for(at_flags), 0,
                         place);
}

// The C library's struct stat is the kernel's, which fills in every byte.
DEFINE_CALL(fstat) {
    const struct open_file *file = call_file(task, arg[0].integer);
    struct stat status;
    int error = file ? file_status(task, file, &status) : -EBADF;
    return error ? error : guest_write(task, arg[1].pointer, &status, sizeof status);
}

DEFINE_CALL(newfstatat) {
    int flags = arg[3].integer;
    if (flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_NO_AUTOMOUNT))
        return -EINVAL;
    SCOPED_PLACE(place);
    int error = resolve(task, arg, flags, &place);
    return error ? error : guest_write(task, arg[2].pointer, &place.status, sizeof place.status);
}

DEFINE_CALL(readlinkat) {
    int capacity = arg[3].integer;
    if (capacity <= 0)
        return -EINVAL;
    SCOPED_PLACE(place);
    int error = resolve(task, arg, AT_SYMLINK_NOFOLLOW, &place);
    if (error || !S_ISLNK(place.status.st_mode))
        return error ? error : -EINVAL;
    char target[PATH_MAX];
    int size = UNLOCKED(task, walk_read_link(task, &place, target));
    size = size < capacity ? size : capacity;
    return size < 0 || guest_write(task, arg[2].pointer, target, size) == 0 ? size : -EFAULT;
}

// Access ------------------------------------------------------------------------------------------

// What opening a descriptor or a device would give.
static int access_to_special(const struct place *place) {
    if (!place->file)
        return !place->grant || is_harmless_device(&place->status) ? R_OK | W_OK : 0;
    return (file_allows(place->file, READING) ? R_OK : 0) |
           (file_allows(place->file, WRITING) ? W_OK : 0) |
           (place->status.st_mode & (S_IXUSR | S_IXGRP | S_IXOTH) ? X_OK : 0);
}

DEFINE_CALL(faccessat2) {
    int mode = arg[2].integer, flags = arg[3].integer;
    if ((mode & ~(R_OK | W_OK | X_OK)) || (flags & ~(AT_EACCESS | AT_SYMLINK_NOFOLLOW)))
        return -EINVAL;
    SCOPED_PLACE(place);
    int error = resolve(task, arg, flags, &place);
    if (error || mode == F_OK)
        return error;
    if (place.file || is_device(&place.status))
        return mode & ~access_to_special(&place) ? -EACCES : 0;
    error = mode & W_OK ? place_check_writable(task, &place) : 0;
    if (error)
        return error;
    if (!place.grant)
        return (mode & X_OK) && !(place.status.st_mode & S_IXOTH) ? -EACCES : 0;
    return host_result(UNLOCKED(
        task, faccessat(place.parent, place.name, mode, AT_EACCESS | AT_SYMLINK_NOFOLLOW)));
}

DEFINE_CALL(faccessat) {
    return FORWARD(faccessat2, arg[0], arg[1], arg[2]);
}

// File systems ------------------------------------------------------------------------------------

// With no host descriptor, it is one of the runtime's own files.
static long describe_file_system(struct task *task, int host, bool is_writable, lfi_ptr result) {
    struct statfs found = {.f_type = RAMFS_MAGIC,
                           .f_bsize = getpagesize(),
                           .f_frsize = getpagesize(),
                           .f_namelen = NAME_MAX};
    long error = host < 0 ? 0 : host_call(task, SYS_fstatfs, host, (long)&found);
    found.f_flags |= is_writable ? 0 : ST_RDONLY;
    return error ? error : guest_write(task, result, &found, sizeof found);
}

static long describe_file_system_of(struct task *task, const struct open_file *file,
                                    lfi_ptr result) {
    return describe_file_system(task, file->kind == FILE_GRANTED ? file->host : -1,
                                file->is_writable, result);
}

DEFINE_CALL(fstatfs) {
    const struct open_file *file = call_file(task, arg[0].integer);
    return file ? describe_file_system_of(task, file, arg[1].pointer) : -EBADF;
}

DEFINE_CALL(statfs) {
    SCOPED_PLACE(place);
    int error = place_resolve(task, AT_FDCWD, arg[0].pointer, RESOLVE_FOLLOW, 0, &place);
    if (error)
        return error;
    if (place.file)
        return describe_file_system_of(task, place.file, arg[1].pointer);
    if (!place.grant)
        return describe_file_system(task, -1, false, arg[1].pointer);
    int host = UNLOCKED(task, open_path_beneath(place.parent, place.name, O_NOFOLLOW));
    if (host < 0)
        return host;
    long result = describe_file_system(task, host, place_is_writable(task, &place), arg[1].pointer);
    close(host);
    return result;
}
