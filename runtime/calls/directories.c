// Adding, removing and moving names, and the working directory.
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>

#include "calls/calls.h"
#include "files/guest_path.h"
#include "files/place.h"

// `arg` is a directory descriptor, then a path.
static int resolve_name(struct task *task, const call_argument *arg, int flags,
                        struct place *place) {
    return place_resolve(task, arg[0].integer, arg[1].pointer, RESOLVE_NAME | flags, 0, place);
}

static int resolve_new_name(struct task *task, const call_argument *arg, struct place *place) {
    int error = resolve_name(task, arg, RESOLVE_MAY_BE_NEW, place);
    if (error || place->exists)
        return error ? error : -EEXIST;
    return place_check_writable(task, place);
}

DEFINE_CALL(mkdirat) {
    SCOPED_PLACE(place);
    int error = resolve_new_name(task, arg, &place);
    mode_t mode = arg[2].word & (ACCESSPERMS | S_ISVTX) & ~task->process->files.umask;
    return error ? error : host_call(task, SYS_mkdirat, place.parent, (long)place.name, mode);
}

DEFINE_CALL(mknodat) {
    mode_t format = arg[2].word & S_IFMT;
    if (format && format != S_IFREG && format != S_IFIFO)
        return -EPERM;
    SCOPED_PLACE(place);
    int error = resolve_new_name(task, arg, &place);
    if (error || place.ends_in_slash)
        return error ? error : -ENOENT;
    mode_t mode = format | (arg[2].word & ACCESSPERMS & ~task->process->files.umask);
    return host_call(task, SYS_mknodat, place.parent, (long)place.name, mode);
}

DEFINE_CALL(unlinkat) {
    int flags = arg[2].integer;
    if (flags & ~AT_REMOVEDIR)
        return -EINVAL;
    SCOPED_PLACE(place);
    int error = resolve_name(task, arg, 0, &place);
    if (!error)
        error = place_check_removable(task, &place);
    return error ? error : host_call(task, SYS_unlinkat, place.parent, (long)place.name, flags);
}

DEFINE_CALL(symlinkat) {
    char target[PATH_MAX];
    SCOPED_PLACE(place);
    int error = guest_read_string(task, target, arg[0].pointer, sizeof target);
    if (!error)
        error = resolve_new_name(task, arg + 1, &place);
    if (error || place.ends_in_slash)
        return error ? error : -ENOENT;
    return host_call(task, SYS_symlinkat, (long)target, place.parent, (long)place.name);
}

// Merely opening a device can do harm. As long as none moves, no thread can slip one under a name
// that another has checked and is about to open.
static bool may_have_new_name(const struct place *place) {
    return !is_device(&place->status);
}

DEFINE_CALL(linkat) {
    int flags = arg[4].integer;
    if (flags & ~AT_SYMLINK_FOLLOW)
        return -EINVAL;
    SCOPED_PLACE(old);
    SCOPED_PLACE(new);
    int error = resolve_name(task, arg, flags ? RESOLVE_FOLLOW : 0, &old);
    if (!error)
        error = resolve_new_name(task, arg + 2, &new);
    if (error || new.ends_in_slash)
        return error ? error : -ENOENT;
    // A second name for a read-only file would be a writable one.
    if (old.grant != new.grant || !place_is_writable(task, &old))
        return -EXDEV;
    if (!may_have_new_name(&old))
        return -EPERM;
    return host_call(task, SYS_linkat, old.parent, (long)old.name, new.parent, (long)new.name);
}

// Directories are held by path, so those paths must follow a move. One that would grow too long
// goes stale, as it does when the host moves the directory. Before the move this only makes room,
// and afterwards it cannot fail.
static bool follow_move(char **directory, const char *from, const char *to, bool has_moved) {
    const char *rest = *directory ? path_under(*directory, from) : NULL;
    size_t size = rest ? strlen(to) + strlen(rest) + 1 : 0;
    if (!rest || size > PATH_MAX || (has_moved && size > malloc_usable_size(*directory)))
        return true;
    if (has_moved) {
        memmove(*directory + strlen(to), rest, strlen(rest) + 1);
        memcpy(*directory, to, strlen(to));
    } else if (strlen(to) > strlen(from)) {
        char *roomier = realloc(*directory, size);
        *directory = roomier ? roomier : *directory;
        return roomier;
    }
    return true;
}

static bool follow_everywhere(lfi_sandbox *sandbox, const char *from, const char *to,
                              bool has_moved) {
    bool has_room = true;
    for (struct process *process = &sandbox->process; process; process = process->next) {
        has_room &= follow_move(&process->files.working_directory, from, to, has_moved);
        for (int number = 0; number < process->descriptors.capacity; number++) {
            struct open_file *file = descriptors_get(&process->descriptors, number);
            if (file && file->kind == FILE_GRANTED) // a virtual directory stays where it is
                has_room &= follow_move(&file->directory, from, to, has_moved);
        }
    }
    return has_room;
}

// The kernel refuses these too, unless one has been moved meanwhile. A path that several
// descriptors share would then follow the move once for each.
static int check_apart(const char *from, const char *to, unsigned flags) {
    const char *inwards = path_under(to, from), *outwards = path_under(from, to);
    if (outwards && *outwards)
        return flags & RENAME_NOREPLACE ? -EEXIST : -ENOTEMPTY;
    return inwards && *inwards ? -EINVAL : 0;
}

// It keeps the lock, so that no lookup ends between the move and its being followed.
static long move_directory(struct task *task, const struct place *old, const struct place *new,
                           unsigned flags) {
    int error = check_apart(old->path, new->path, flags);
    if (!error)
        error = place_check_movable(task, old);
    if (!error && !follow_everywhere(task->sandbox, old->path, new->path, false))
        error = -ENOMEM;
    if (error || renameat2(old->parent, old->name, new->parent, new->name, flags) != 0)
        return error ? error : -errno;
    task->sandbox->places.moves++;
    follow_everywhere(task->sandbox, old->path, new->path, true);
    return 0;
}

static long move(struct task *task, const call_argument *arg, unsigned flags) {
    SCOPED_PLACE(old);
    SCOPED_PLACE(new);
    int error = resolve_name(task, arg, 0, &old);
    if (!error)
        error = resolve_name(task, arg + 2, RESOLVE_MAY_BE_NEW, &new);
    if (!error)
        error = place_check_removable(task, &old);
    if (!error)
        error = place_check_removable(task, &new);
    if (error || old.grant != new.grant)
        return error ? error : -EXDEV;
    if (S_ISDIR(old.status.st_mode))
        return move_directory(task, &old, &new, flags);
    if (new.ends_in_slash || !may_have_new_name(&old))
        return new.ends_in_slash ? -ENOTDIR : -EPERM;
    return host_call(task, SYS_renameat2, old.parent, (long)old.name, new.parent, (long)new.name,
                     flags);
}

DEFINE_CALL(renameat) {
    return move(task, arg, 0);
}

DEFINE_CALL(renameat2) {
    unsigned flags = arg[4].word;
    return flags & ~RENAME_NOREPLACE ? -EINVAL : move(task, arg, flags);
}

DEFINE_CALL(getcwd) {
    const char *directory = task->process->files.working_directory;
    const char *path = directory[0] ? directory : "/";
    size_t size = strlen(path) + 1;
    if (size > arg[1].word)
        return -ERANGE;
    int error = guest_write(task, arg[0].pointer, path, size);
    return error ? error : (long)size;
}

// `path` is NULL for a descriptor of anything but a directory.
static long change_directory(struct namespace *files, const char *path) {
    if (!path)
        return -ENOTDIR;
    char *copy = strdup(path);
    if (!copy)
        return -ENOMEM;
    free(files->working_directory);
    files->working_directory = copy;
    return 0;
}

DEFINE_CALL(chdir) {
    SCOPED_PLACE(place);
    int error = place_resolve(task, AT_FDCWD, arg[0].pointer, RESOLVE_FOLLOW, 0, &place);
    if (!error)
        error = place_check_current(task, &place);
    if (error || !S_ISDIR(place.status.st_mode))
        return error ? error : -ENOTDIR;
    return change_directory(&task->process->files, place.file ? place.file->directory : place.path);
}

DEFINE_CALL(fchdir) {
    const struct open_file *file = descriptors_get(&task->process->descriptors, arg[0].integer);
    return file ? change_directory(&task->process->files, file->directory) : -EBADF;
}

DEFINE_CALL(umask) {
    mode_t previous = task->process->files.umask;
    task->process->files.umask = arg[0].word & ACCESSPERMS;
    return previous;
}
