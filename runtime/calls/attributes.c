// Changing a file's mode, owner and times.
#include <sys/syscall.h>

#include "calls/calls.h"
#include "files/file_status.h"
#include "files/place.h"

// Linux lets an owner change a file through any descriptor, even one opened for reading.
static int changeable_descriptor(struct task *task, int descriptor) {
    const struct open_file *file = call_file(task, descriptor);
    if (!file)
        return -EBADF;
    if (!file->is_writable)
        return file->kind == FILE_GRANTED || file->kind == FILE_VIRTUAL ? -EROFS : -EPERM;
    return file->host;
}

static int resolve_changeable(struct task *task, const call_argument *arg, int at_flags,
                              struct place *place) {
    if (at_flags & ~AT_SYMLINK_NOFOLLOW)
        return -EINVAL;
    int error =
        place_resolve(task, arg[0].integer, arg[1].pointer, resolve_flags_for(at_flags), 0, place);
    if (error)
        return error;
    if (is_device(&place->status) || place->file)
        return -EPERM;
    return place_check_writable(task, place);
}

DEFINE_CALL(fchmod) {
    mode_t mode = arg[1].word & ALLPERMS;
    int host = changeable_descriptor(task, arg[0].integer);
    if (host < 0)
        return host;
    return is_set_id(mode) ? -EPERM : host_call(task, SYS_fchmod, host, mode);
}

DEFINE_CALL(fchmodat) {
    mode_t mode = arg[2].word & ALLPERMS;
    SCOPED_PLACE(place);
    int error = resolve_changeable(task, arg, 0, &place);
    if (error || is_set_id(mode))
        return error ? error : -EPERM;
    return host_result(
        UNLOCKED(task, fchmodat(place.parent, place.name, mode, AT_SYMLINK_NOFOLLOW)));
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
    int host = changeable_descriptor(task, arg[0].integer);
    int error = host < 0 ? host : file_status(task, call_file(task, arg[0].integer), &status);
    return error ? error : keep_owner(&status, arg[1].word, arg[2].word);
}

DEFINE_CALL(fchownat) {
    SCOPED_PLACE(place);
    int error = resolve_changeable(task, arg, arg[4].integer, &place);
    return error ? error : keep_owner(&place.status, arg[2].word, arg[3].word);
}

DEFINE_CALL(utimensat) {
    struct timespec times[2] = {{.tv_nsec = UTIME_NOW}, {.tv_nsec = UTIME_NOW}};
    if (arg[2].word && guest_read(task, times, arg[2].pointer, sizeof times) != 0)
        return -EFAULT;
    if (!arg[1].word) {
        int host = changeable_descriptor(task, arg[0].integer);
        return host < 0 ? host : host_call(task, SYS_utimensat, host, 0, (long)times);
    }
    SCOPED_PLACE(place);
    int error = resolve_changeable(task, arg, arg[3].integer, &place);
    return error ? error
                 : host_call(task, SYS_utimensat, place.parent, (long)place.name, (long)times,
                             AT_SYMLINK_NOFOLLOW);
}
