// The runtime calls that only x86-64 has.
#ifndef LFI_X86_64_ARCH_CALLS_H
#define LFI_X86_64_ARCH_CALLS_H

#define ARCH_CALLS(CALL)                                                                           \
    CALL(arch_prctl)                                                                               \
    /* Older forms of calls in the common table. */                                                \
    CALL(access)                                                                                   \
    CALL(chmod)                                                                                    \
    CALL(chown)                                                                                    \
    CALL(creat)                                                                                    \
    CALL(dup2)                                                                                     \
    CALL(epoll_create)                                                                             \
    CALL(epoll_wait)                                                                               \
    CALL(eventfd)                                                                                  \
    CALL(getpgrp)                                                                                  \
    CALL(lchown)                                                                                   \
    CALL(link)                                                                                     \
    CALL(lstat)                                                                                    \
    CALL(mkdir)                                                                                    \
    CALL(mknod)                                                                                    \
    CALL(open)                                                                                     \
    CALL(pause)                                                                                    \
    CALL(pipe)                                                                                     \
    CALL(poll)                                                                                     \
    CALL(readlink)                                                                                 \
    CALL(rename)                                                                                   \
    CALL(rmdir)                                                                                    \
    CALL(select)                                                                                   \
    CALL(stat)                                                                                     \
    CALL(symlink)                                                                                  \
    CALL(unlink)

#define ARCH_PROGRAM_CALLS(CALL) CALL(alarm) CALL(fork) CALL(vfork)

#endif
