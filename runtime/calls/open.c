#include <string.h>

#include "calls/calls.h"
#include "files/devices.h"
#include "files/opening.h"
#include "files/proc.h"

enum {
    PATH_ONLY_FLAGS = O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC,
    // Linux ignores flags that it does not know, and the rest are hints.
    SERVED_FLAGS = PATH_ONLY_FLAGS | O_ACCMODE | O_CREAT | O_EXCL | O_TRUNC | O_APPEND |
                   O_NONBLOCK | O_SYNC | O_DSYNC,
};

// /dev/fd/N and its kin.
static int open_duplicate(struct open_file *file, int flags, struct open_file **result) {
    if (file->access_mode != O_RDWR && file->access_mode != (flags & O_ACCMODE))
        return -EACCES;
    file->references++;
    *result = file;
    return 0;
}

// A file of a grant, or a virtual directory.
static int open_plain(struct task *task, struct place *place, int flags, mode_t mode,
                      struct open_file **result) {
    lfi_sandbox *sandbox = task->sandbox;
    if (place->grant && !allowance_has(&sandbox->budget.descriptors, 1))
        return -ENFILE; // before it creates or empties anything
    int host =
        place->grant ? open_granted(task, place, flags, mode) : check_openable(task, place, flags);
    if (host < 0)
        return host;
    int error = place->grant ? open_file_new(sandbox, FILE_GRANTED, host, result)
                             : open_file_new(sandbox, FILE_VIRTUAL, -1, result);
    if (error)
        return error;
    struct open_file *file = *result;
    file->format = place->status.st_mode & S_IFMT;
    file->id = file_id_of(&place->status);
    file->is_writable = place_is_writable(task, place);
    file->directory = file->format == S_IFDIR ? strdup(place->path) : NULL;
    if (file->format != S_IFDIR || file->directory)
        return 0;
    open_file_release(file);
    return -ENOMEM;
}

static int open_in_proc(struct task *task, struct place *place, int flags,
                        struct open_file **result) {
    int error = S_ISLNK(place->status.st_mode) ? -ELOOP : check_openable(task, place, flags);
    return error ? error : proc_open(task, place->path, &place->status, result);
}

static int open_place(struct task *task, struct place *place, int flags, mode_t mode,
                      struct open_file **result) {
    if ((flags & O_DIRECTORY) && !S_ISDIR(place->status.st_mode))
        return -ENOTDIR;
    if (place->file)
        return open_duplicate(place->file, flags, result);
    int error;
    if (place->exists && is_harmless_device(&place->status))
        error = device_open(task->sandbox, &place->status, result);
    else if (place->grant || S_ISDIR(place->status.st_mode))
        error = open_plain(task, place, flags, mode, result);
    else if (is_device(&place->status))
        error = terminal_open(task, flags & O_ACCMODE, result);
    else
        error = open_in_proc(task, place, flags, result);
    if (!error && (*result)->kind != FILE_GRANTED) // no host descriptor bounds how many there are
        error = open_file_charge(*result, FILE_CHARGE + strlen(place->path));
    if (!error) {
        (*result)->access_mode = flags & O_ACCMODE;
        (*result)->is_nonblocking = flags & O_NONBLOCK;
        (*result)->is_path_only = flags & O_PATH;
    }
    return error;
}

static int check_flags(int flags) {
    if ((flags & O_ACCMODE) == O_ACCMODE || ((flags & O_CREAT) && (flags & O_DIRECTORY)))
        return -EINVAL;
    return 0;
}

DEFINE_CALL(openat) {
    struct descriptor_table *table = &task->process->descriptors;
    if ((arg[2].integer & O_TMPFILE) == O_TMPFILE)
        return -EOPNOTSUPP;
    int flags = arg[2].integer & (arg[2].integer & O_PATH ? PATH_ONLY_FLAGS : SERVED_FLAGS);
    int error = check_flags(flags);
    int number = error ? error : descriptors_find_free(table, 0);
    if (number < 0)
        return number;

    bool is_exclusive = (flags & O_CREAT) && (flags & O_EXCL);
    int how = (flags & O_CREAT ? RESOLVE_MAY_BE_NEW : 0) |
              (is_exclusive || (flags & O_NOFOLLOW) ? 0 : RESOLVE_FOLLOW);
    SCOPED_PLACE(place);
    error = place_resolve(task, arg[0].integer, arg[1].pointer, how, flags, &place);
    if (error)
        return error;
    if (is_exclusive && place.exists)
        return -EEXIST;

    struct open_file *file;
    bool was_directory = place.exists && S_ISDIR(place.status.st_mode);
    error = open_place(task, &place, flags, arg[3].word, &file);
    // Opening a directory has no effect, so it can be done again if the path has gone stale.
    if (error)
        return was_directory && place_check_current(task, &place) ? CALL_NOT_BEGUN : error;
    error = file->directory ? place_check_current(task, &place) : 0;
    number = error ? error : descriptors_add(table, 0, file, flags & O_CLOEXEC);
    open_file_release(file);
    return number;
}
