// Reading and changing what is known about a file.
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "calls/calls.h"
#include "files/place.h"

static int resolve(lfi_sandbox *sandbox, const call_argument *arg, int at_flags,
                   struct place *place) {
    return place_resolve(sandbox, arg[0].integer, arg[1].pointer,
                         at_flags & AT_SYMLINK_NOFOLLOW ? 0 : RESOLVE_FOLLOW, 0, place);
}

static int status_of(const lfi_sandbox *sandbox, int descriptor, struct stat *status) {
    const struct open_file *file = descriptors_get(&sandbox->descriptors, descriptor);
    if (!file)
        return -EBADF;
    if (file->host >= 0)
        return (int)host_result(fstat(file->host, status));
    if (file->kind == FILE_VIRTUAL) {
        namespace_virtual_status(file->directory, status);
    } else {
        memset(status, 0, sizeof *status);
        status->st_mode = S_IFIFO | S_IRUSR | S_IWUSR;
        status->st_ino = 1 + (file->buffer - sandbox->buffers);
        status->st_nlink = 1;
        status->st_blksize = getpagesize();
    }
    return 0;
}

// The C library's struct stat is the kernel's, which fills in every byte.
static long write_status_of(lfi_sandbox *sandbox, int descriptor, lfi_ptr result) {
    struct stat status;
    int error = status_of(sandbox, descriptor, &status);
    return error ? error : guest_write(sandbox, result, &status, sizeof status);
}

DEFINE_CALL(fstat) {
    return write_status_of(sandbox, arg[0].integer, arg[1].pointer);
}

DEFINE_CALL(newfstatat) {
    int flags = arg[3].integer;
    if (flags & ~(AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH | AT_NO_AUTOMOUNT))
        return -EINVAL;
    char first;
    if ((flags & AT_EMPTY_PATH) && guest_read(sandbox, &first, arg[1].pointer, 1) == 0 && !first)
        return write_status_of(sandbox, arg[0].integer, arg[2].pointer);
    SCOPED_PLACE(place);
    int error = resolve(sandbox, arg, flags, &place);
    return error ? error : guest_write(sandbox, arg[2].pointer, &place.status, sizeof place.status);
}

DEFINE_CALL(faccessat) {
    int mode = arg[2].integer;
    if (mode & ~(R_OK | W_OK | X_OK))
        return -EINVAL;
    SCOPED_PLACE(place);
    int error = resolve(sandbox, arg, 0, &place);
    if (!error && mode != F_OK && is_device(&place.status))
        error = is_harmless_device(&place.status) ? 0 : -EACCES;
    else if (!error && (mode & W_OK))
        error = place_check_writable(sandbox, &place);
    if (error || mode == F_OK || !place.grant)
        return error;
    return host_result(faccessat(place.parent, place.name, mode, AT_EACCESS | AT_SYMLINK_NOFOLLOW));
}

DEFINE_CALL(readlinkat) {
    int capacity = arg[3].integer;
    if (capacity <= 0)
        return -EINVAL;
    SCOPED_PLACE(place);
    int error = resolve(sandbox, arg, AT_SYMLINK_NOFOLLOW, &place);
    if (error || !S_ISLNK(place.status.st_mode))
        return error ? error : -EINVAL;
    char *buffer = guest_range_to_fill(sandbox, arg[2].pointer, capacity);
    return buffer ? host_result(readlinkat(place.parent, place.name, buffer, capacity)) : -EFAULT;
}

// Changes -----------------------------------------------------------------------------------------

// Linux lets an owner change a file through any descriptor, even one opened for reading.
static int changeable_descriptor(const lfi_sandbox *sandbox, int descriptor) {
    const struct open_file *file = descriptors_get(&sandbox->descriptors, descriptor);
    if (!file)
        return -EBADF;
    if (!file->is_writable)
        return is_stream(file) ? -EPERM : -EROFS;
    return file->host;
}

static int resolve_changeable(lfi_sandbox *sandbox, const call_argument *arg, int at_flags,
                              struct place *place) {
    if (at_flags & ~AT_SYMLINK_NOFOLLOW)
        return -EINVAL;
    int error = resolve(sandbox, arg, at_flags, place);
    if (error)
        return error;
    if (is_device(&place->status))
        return -EPERM;
    return place_check_writable(sandbox, place);
}

static bool is_set_id(mode_t mode) {
    return mode & (S_ISUID | S_ISGID);
}

DEFINE_CALL(fchmod) {
    mode_t mode = arg[1].word & ALLPERMS;
    int host = changeable_descriptor(sandbox, arg[0].integer);
    if (host < 0)
        return host;
    return is_set_id(mode) ? -EPERM : host_result(fchmod(host, mode));
}

DEFINE_CALL(fchmodat) {
    mode_t mode = arg[2].word & ALLPERMS;
    SCOPED_PLACE(place);
    int error = resolve_changeable(sandbox, arg, 0, &place);
    if (error || is_set_id(mode))
        return error ? error : -EPERM;
    return host_result(fchmodat(place.parent, place.name, mode, AT_SYMLINK_NOFOLLOW));
}

// A guest is as unprivileged as can be, even when the host is root: it may only ask for the owner
// and group that the file has.
static long keep_owner(const struct stat *status, uid_t user, gid_t group) {
    bool is_kept = (user == (uid_t)-1 || user == status->st_uid) &&
                   (group == (gid_t)-1 || group == status->st_gid);
    return is_kept ? 0 : -EPERM;
}

DEFINE_CALL(fchown) {
    struct stat status;
    int host = changeable_descriptor(sandbox, arg[0].integer);
    int error = host < 0 ? host : status_of(sandbox, arg[0].integer, &status);
    return error ? error : keep_owner(&status, arg[1].word, arg[2].word);
}

DEFINE_CALL(fchownat) {
    SCOPED_PLACE(place);
    int error = resolve_changeable(sandbox, arg, arg[4].integer, &place);
    return error ? error : keep_owner(&place.status, arg[2].word, arg[3].word);
}

DEFINE_CALL(utimensat) {
    struct timespec times[2] = {{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_NOW}};
    if (arg[2].word && guest_read(sandbox, times, arg[2].pointer, sizeof times) != 0)
        return -EFAULT;
    if (!arg[1].word) {
        int host = changeable_descriptor(sandbox, arg[0].integer);
        return host < 0 ? host : host_result(futimens(host, times));
    }
    SCOPED_PLACE(place);
    int error = resolve_changeable(sandbox, arg, arg[3].integer, &place);
    return error ? error
                 : host_result(utimensat(place.parent, place.name, times, AT_SYMLINK_NOFOLLOW));
}
