#include <asm/prctl.h>
#include <fcntl.h>
#include <sys/time.h>

#include "calls/calls.h"

// NOLINTNEXTLINE(bugprone-macro-parentheses)
#define FORWARD(name, ...) call_##name(sandbox, (const call_argument[CALL_ARGUMENTS]){__VA_ARGS__})

static const call_argument here = {.integer = AT_FDCWD};

DEFINE_CALL(arch_prctl) {
    switch (arg[0].integer) {
    case ARCH_SET_FS:
        thread_block.thread_pointer = arg[1].word;
        return 0;
    case ARCH_GET_FS:
        return guest_write(sandbox, arg[1].pointer, &thread_block.thread_pointer, sizeof(uint64_t));
    default:
        return -EINVAL;
    }
}

DEFINE_CALL(access) {
    return FORWARD(faccessat, here, arg[0], arg[1]);
}

DEFINE_CALL(chmod) {
    return FORWARD(fchmodat, here, arg[0], arg[1]);
}

DEFINE_CALL(chown) {
    return FORWARD(fchownat, here, arg[0], arg[1], arg[2]);
}

DEFINE_CALL(creat) {
    return FORWARD(openat, here, arg[0], {O_CREAT | O_WRONLY | O_TRUNC}, arg[1]);
}

DEFINE_CALL(dup2) {
    if (arg[0].integer != arg[1].integer)
        return FORWARD(dup3, arg[0], arg[1]);
    return descriptors_get(&sandbox->descriptors, arg[0].integer) ? arg[0].integer : -EBADF;
}

DEFINE_CALL(lchown) {
    return FORWARD(fchownat, here, arg[0], arg[1], arg[2], {AT_SYMLINK_NOFOLLOW});
}

DEFINE_CALL(link) {
    return FORWARD(linkat, here, arg[0], here, arg[1]);
}

DEFINE_CALL(lstat) {
    return FORWARD(newfstatat, here, arg[0], arg[1], {AT_SYMLINK_NOFOLLOW});
}

DEFINE_CALL(mkdir) {
    return FORWARD(mkdirat, here, arg[0], arg[1]);
}

DEFINE_CALL(open) {
    return FORWARD(openat, here, arg[0], arg[1], arg[2]);
}

DEFINE_CALL(pause) {
    return sleep_until(sandbox, CLOCK_MONOTONIC, (struct timespec){.tv_sec = INT64_MAX});
}

DEFINE_CALL(pipe) {
    return FORWARD(pipe2, arg[0]);
}

DEFINE_CALL(poll) {
    long milliseconds = arg[2].integer;
    struct timespec timeout = {milliseconds / 1000, milliseconds % 1000 * 1000000};
    return poll_descriptors(sandbox, arg, milliseconds < 0 ? NULL : &timeout);
}

DEFINE_CALL(readlink) {
    return FORWARD(readlinkat, here, arg[0], arg[1], arg[2]);
}

DEFINE_CALL(rename) {
    return FORWARD(renameat, here, arg[0], here, arg[1]);
}

DEFINE_CALL(rmdir) {
    return FORWARD(unlinkat, here, arg[0], {AT_REMOVEDIR});
}

DEFINE_CALL(select) {
    struct timeval given;
    if (!arg[4].word)
        return select_descriptors(sandbox, arg, NULL);
    if (guest_read(sandbox, &given, arg[4].pointer, sizeof given) != 0)
        return -EFAULT;
    if (given.tv_usec < 0 || given.tv_usec >= 1000000) // the C library carries into the seconds
        return -EINVAL;
    return select_descriptors(sandbox, arg, &(struct timespec){given.tv_sec, given.tv_usec * 1000});
}

DEFINE_CALL(stat) {
    return FORWARD(newfstatat, here, arg[0], arg[1]);
}

DEFINE_CALL(symlink) {
    return FORWARD(symlinkat, arg[0], here, arg[1]);
}

DEFINE_CALL(unlink) {
    return FORWARD(unlinkat, here, arg[0]);
}
