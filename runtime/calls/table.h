// Every runtime call. Any other number fails with ENOSYS. docs/runtime-calls.md says how each
// differs from Linux.
#ifndef LFI_CALL_TABLE_H
#define LFI_CALL_TABLE_H

#include "arch_calls.h"

// clang-format off
#define RUNTIME_CALLS(CALL)                                                                        \
    /* io.c: moving bytes through a descriptor */                                                  \
    CALL(read) CALL(readv) CALL(pread64) CALL(preadv)                                              \
    CALL(write) CALL(writev) CALL(pwrite64) CALL(pwritev)                                          \
    CALL(lseek) CALL(getdents64) CALL(ftruncate) CALL(fsync) CALL(fdatasync)                       \
    /* descriptors.c: the descriptors themselves */                                                \
    CALL(close) CALL(dup) CALL(dup3) CALL(fcntl) CALL(flock) CALL(ioctl)                           \
    /* pipe.c */                                                                                   \
    CALL(pipe2)                                                                                    \
    /* poll.c */                                                                                   \
    CALL(ppoll) CALL(pselect6)                                                                     \
    /* open.c */                                                                                   \
    CALL(openat) CALL(truncate)                                                                    \
    /* metadata.c */                                                                               \
    CALL(fstat) CALL(newfstatat) CALL(faccessat) CALL(readlinkat)                                  \
    CALL(fchmod) CALL(fchmodat) CALL(fchown) CALL(fchownat) CALL(utimensat)                        \
    /* directories.c: names, and the working directory */                                          \
    CALL(mkdirat) CALL(unlinkat) CALL(renameat) CALL(renameat2) CALL(linkat) CALL(symlinkat)       \
    CALL(getcwd) CALL(chdir) CALL(fchdir) CALL(umask)                                              \
    /* memory.c */                                                                                 \
    CALL(mmap) CALL(munmap) CALL(mprotect) CALL(madvise)                                           \
    /* time.c */                                                                                   \
    CALL(clock_gettime) CALL(clock_getres) CALL(gettimeofday)                                      \
    CALL(nanosleep) CALL(clock_nanosleep) CALL(getrusage) CALL(times)                              \
    /* signals.c: enough for abort, and to ignore SIGPIPE */                                       \
    CALL(rt_sigaction) CALL(rt_sigprocmask) CALL(kill) CALL(tkill) CALL(tgkill)                    \
    /* process.c */                                                                                \
    CALL(exit) CALL(exit_group) CALL(getpid) CALL(getppid) CALL(gettid) CALL(set_tid_address)      \
    CALL(getuid) CALL(geteuid) CALL(getgid) CALL(getegid) CALL(uname) CALL(prlimit64)              \
    CALL(sched_yield) CALL(sched_getaffinity) CALL(getrandom) CALL(sysinfo)                        \
    ARCH_CALLS(CALL)
// clang-format on

#endif
