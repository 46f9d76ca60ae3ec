#include <asm/prctl.h>
#include <fcntl.h>
#include <sched.h>

#include "calls/calls.h"

static const call_argument here = {.integer = AT_FDCWD};

DEFINE_CALL(arch_prctl) {
    switch (arg[0].integer) {
    case ARCH_SET_FS:
        arch_set_thread_pointer(&task->cpu, arg[1].word);
        return 0;
    case ARCH_GET_FS:
        if (!task->cpu.is_parked)
            arch_deselect(&task->cpu);
        return guest_write(task, arg[1].pointer, &task->cpu.thread_pointer, sizeof(uint64_t));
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
    return descriptors_get(&task->process->descriptors, arg[0].integer) ? arg[0].integer : -EBADF;
}

DEFINE_CALL(fork) {
    return FORWARD(clone, {SIGCHLD});
}

DEFINE_CALL(getpgrp) {
    return FORWARD(getpgid, {0});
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

DEFINE_CALL(mknod) {
    return FORWARD(mknodat, here, arg[0], arg[1]);
}

DEFINE_CALL(open) {
    return FORWARD(openat, here, arg[0], arg[1], arg[2]);
}

DEFINE_CALL(pause) {
    task->call.never_restarts = true;
    return task_wait(task, NULL);
}

DEFINE_CALL(pipe) {
    return FORWARD(pipe2, arg[0]);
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

DEFINE_CALL(stat) {
    return FORWARD(newfstatat, here, arg[0], arg[1]);
}

DEFINE_CALL(symlink) {
    return FORWARD(symlinkat, arg[0], here, arg[1]);
}

DEFINE_CALL(unlink) {
    return FORWARD(unlinkat, here, arg[0]);
}

DEFINE_CALL(vfork) {
    return FORWARD(clone, {CLONE_VM | CLONE_VFORK | SIGCHLD});
}
