#include "files/program_file.h"

#include <stdio.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include "files/opening.h"
#include "sandbox.h"

static bool may_execute(int host, struct stat *status) {
    if (fstat(host, status) != 0 || !S_ISREG(status->st_mode))
        return false;
    if (faccessat(host, "", X_OK, AT_EMPTY_PATH | AT_EACCESS) == 0)
        return true;
    // Before Linux 5.8 there is no asking about a descriptor.
    struct statvfs mount;
    return errno == EINVAL && (status->st_mode & (S_IXUSR | S_IXGRP | S_IXOTH)) &&
           fstatvfs(host, &mount) == 0 && !(mount.f_flag & ST_NOEXEC);
}

int open_program(struct task *task, int directory, const char *path, int at_flags,
                 struct stat *status, char resolved[PATH_MAX]) {
    if (at_flags & ~(AT_EMPTY_PATH | AT_SYMLINK_NOFOLLOW))
        return -EINVAL;
    SCOPED_PLACE(place);
    int error = place_resolve_text(task, directory, path, resolve_flags_for(at_flags), 0, &place);
    if (error)
        return error;
    bool is_granted = place.file ? place.file->kind == FILE_GRANTED : place.grant != NULL;
    if (!S_ISREG(place.status.st_mode) || !is_granted)
        return S_ISLNK(place.status.st_mode) ? -ELOOP : -EACCES;
    snprintf(resolved, PATH_MAX, "%s", place.file ? "" : place.path);
    int host = place.file ? reopen_granted(task, place.file, O_RDONLY)
                          : open_granted(task, &place, O_RDONLY | O_NONBLOCK, 0);
    if (host < 0 || UNLOCKED(task, may_execute(host, status)))
        return host;
    close(host);
    return -EACCES;
}
