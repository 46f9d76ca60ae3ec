#include "files/opening.h"

#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "calls/calls.h"

static bool changes_contents(int flags) {
    return (flags & O_ACCMODE) != O_RDONLY || (flags & O_TRUNC);
}

int check_openable(struct task *task, struct place *place, int flags) {
    const struct stat *status = &place->status;
    if (!place->exists)
        return place->ends_in_slash ? -EISDIR : place_check_writable(task, place);
    if (S_ISDIR(status->st_mode) && (changes_contents(flags) || (flags & O_CREAT)))
        return -EISDIR;
    if (is_device(status))
        return -EACCES;
    if (!changes_contents(flags))
        return 0;
    // When root writes to a set-id file, Linux leaves the bit on.
    if (is_set_id(status->st_mode))
        return -EPERM;
    return place_check_writable(task, place);
}

// QEMU answers with a nameless copy of a file of procfs if the name, taken from the process's
// working directory, leads there. It pays no heed to the directory that it was given.
static bool is_from_procfs(const struct place *place, int host) {
    return !is_on_device_of(place->grant, &place->status) &&
           (place->status.st_nlink == 0 || is_on_procfs(host));
}

static int examine(struct place *place, int host) {
    place->exists = true;
    return fstat(host, &place->status) != 0 || is_from_procfs(place, host) ? -EACCES : 0;
}

// Once the file is open the call cannot be made again, for it may have been created.
static int empty(int host) {
    return (int)host_result(TEMP_FAILURE_RETRY(ftruncate(host, 0)));
}

// Opening a FIFO can wait for ever, and any name may have become one. So meanwhile the place gives
// up its turn, and the budget counts its parent and the number that the kernel has set aside.
static int open_name(struct task *task, const struct place *place, int flags, mode_t mode) {
    struct open_how how = how_to_open_beneath(flags, mode);
    bool may_wait = !(flags & O_NONBLOCK);
    struct allowance *descriptors = &task->sandbox->budget.descriptors;
    uint64_t held = may_wait ? 1 + (place->parent != place->grant->directory) : 0;
    if (may_wait && !allowance_has(descriptors, 1))
        return -ENFILE;
    descriptors->used += held;
    *place->counted_in -= may_wait;
    long host = host_call_with(
        task, may_wait && place->exists && S_ISFIFO(place->status.st_mode),
        (const long[7]){SYS_openat2, place->parent, (long)place->name, (long)&how, sizeof how});
    *place->counted_in += may_wait;
    allowance_return(descriptors, held);
    return (int)host;
}

// The name may have come to mean another file since it was resolved, so the checks run again on
// what was opened, and only then is it truncated.
int open_granted(struct task *task, struct place *place, int flags, mode_t mode) {
    bool existed = place->exists;
    int error = check_openable(task, place, flags);
    if (error)
        return error;
    int host_flags = (flags | O_NOFOLLOW) & ~O_TRUNC;
    if (existed && (flags & O_CREAT) && !place_is_writable(task, place))
        host_flags &= ~O_CREAT;
    int host = open_name(task, place, host_flags, mode & ACCESSPERMS & ~task->process->files.umask);
    if (host < 0)
        return host;

    error = UNLOCKED(task, examine(place, host));
    if (!error)
        error = check_openable(task, place, flags);
    if (!error && (flags & O_TRUNC) && S_ISREG(place->status.st_mode) &&
        (existed || place->status.st_size > 0))
        error = UNLOCKED(task, empty(host));
    if (error)
        close(host);
    return error ? error : host;
}

static int reopen(const struct open_file *file, int access_mode) {
    char path[64];
    snprintf(path, sizeof path, "/proc/thread-self/fd/%d", file->host);
    int host = open(path, access_mode | O_CLOEXEC | O_NOCTTY | O_NONBLOCK);
    if (host < 0)
        return -errno;
    struct stat status;
    if (fstat(host, &status) == 0 && is_same_file(file_id_of(&status), file->id))
        return host;
    close(host);
    return -EACCES;
}

int reopen_granted(struct task *task, const struct open_file *file, int access_mode) {
    return UNLOCKED(task, reopen(file, access_mode));
}
