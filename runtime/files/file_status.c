#include "files/file_status.h"

#include <string.h>
#include <unistd.h>

#include "calls/calls.h"

int file_status(struct task *task, const struct open_file *file, struct stat *status) {
    memset(status, 0, sizeof *status);
    if (file->type && file->type->status) {
        file->type->status(file, status);
    } else if (file->host >= 0) {
        return (int)host_result(UNLOCKED(task, fstat(file->host, status)));
    } else if (file->kind == FILE_VIRTUAL) {
        namespace_virtual_status(file->directory, status);
    } else {
        status->st_mode = S_IRUSR | S_IWUSR;
        status->st_nlink = 1;
        status->st_blksize = getpagesize();
    }
    if (file->kind == FILE_BUFFER) {
        status->st_mode |= S_IFIFO;
        status->st_ino = 1 + (file->buffer - task->sandbox->buffers);
    }
    return 0;
}
