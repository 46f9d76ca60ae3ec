#include "files/anonymous.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

#include "guest_memory.h"
#include "sandbox.h"

enum { ANONYMOUS_DEVICE = 15 };

int anonymous_file_new(struct task *task, const struct file_type *type, int host, int flags,
                       struct open_file **result) {
    int error = open_file_new(task->sandbox, FILE_OTHER, host, result);
    if (!error)
        error = open_file_charge(*result, FILE_CHARGE);
    if (error)
        return error;
    struct open_file *file = *result;
    file->type = type;
    file->access_mode = flags & O_ACCMODE;
    file->is_nonblocking = flags & O_NONBLOCK;
    file->id = (struct file_id){ANONYMOUS_DEVICE, ++task->sandbox->last_inode};
    return 0;
}

int anonymous_file_install(struct task *task, struct open_file *file, int flags) {
    int number = descriptors_add(&task->process->descriptors, 0, file, flags & O_CLOEXEC);
    open_file_release(file);
    return number;
}

int anonymous_pair_install(struct task *task, struct open_file *const files[2], int flags,
                           lfi_ptr numbers) {
    int pair[2], error = 0;
    for (int i = 0; i < 2; i++) {
        pair[i] = anonymous_file_install(task, files[i], flags);
        error = pair[i] < 0 ? pair[i] : error;
    }
    if (!error)
        error = guest_write(task, numbers, pair, sizeof pair);
    for (int i = 0; error && i < 2; i++)
        descriptors_close(&task->process->descriptors, pair[i]);
    return error;
}

void anonymous_file_status(const struct open_file *file, struct stat *status) {
    status->st_dev = file->id.device;
    status->st_ino = file->id.inode;
    status->st_mode = file->type->format | S_IRUSR | S_IWUSR;
    status->st_nlink = 1;
    status->st_uid = geteuid();
    status->st_gid = getegid();
    status->st_blksize = PIPE_BUF;
}
