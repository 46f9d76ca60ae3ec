// A pipe is the host's. Its ends are served like a FIFO that was opened in a read-only grant.
#include <fcntl.h>
#include <unistd.h>

#include "calls/calls.h"

enum { READING_END, WRITING_END, END_COUNT };

// Returns the guest's descriptor or a negated errno. It takes over `host` either way.
static int install_end(struct descriptor_table *table, int host, int flags) {
    struct stat status;
    int number = fstat(host, &status) == 0 ? descriptors_find_free(table, 0) : -errno;
    struct open_file *file = number < 0 ? NULL : open_file_new(FILE_GRANTED, host, NULL);
    if (!file) {
        close(host);
        return number < 0 ? number : -ENOMEM;
    }
    file->access_mode = flags & O_ACCMODE;
    file->id = file_id_of(&status);
    descriptors_install(table, number, file, flags & O_CLOEXEC);
    return number;
}

DEFINE_CALL(pipe2) {
    struct descriptor_table *table = &sandbox->descriptors;
    int flags = arg[1].integer, host[END_COUNT];
    if (flags & ~(O_CLOEXEC | O_NONBLOCK))
        return -EINVAL;
    if (pipe2(host, flags | O_CLOEXEC) != 0)
        return -errno;
    // The least size. Linux counts pipes' pages against an allowance that the host shares.
    int error = fcntl(host[READING_END], F_SETPIPE_SZ, 1) < 0 ? -errno : 0;

    int ends[END_COUNT];
    for (int end = 0; end < END_COUNT; end++) {
        ends[end] =
            install_end(table, host[end], flags | (end == READING_END ? O_RDONLY : O_WRONLY));
        if (!error && ends[end] < 0)
            error = ends[end];
    }
    if (!error)
        error = guest_write(sandbox, arg[0].pointer, ends, sizeof ends);
    for (int end = 0; error && end < END_COUNT; end++)
        descriptors_close(table, ends[end]);
    return error;
}
