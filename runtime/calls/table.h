// Every runtime call. Any other number fails with ENOSYS. docs/runtime-calls.md says how each
// differs from Linux.
#ifndef LFI_CALL_TABLE_H
#define LFI_CALL_TABLE_H

#include "arch_calls.h"

#define SYS_lfi_yield 0x8000

// clang-format off
#define RUNTIME_CALLS(CALL)                                                                        \
    /* io.c: moving bytes through a descriptor */                                                  \
    CALL(read) CALL(readv) CALL(pread64) CALL(preadv)                                              \
    CALL(write) CALL(writev) CALL(pwrite64) CALL(pwritev)                                          \
    /* contents.c and listing.c */                                                                 \
    CALL(lseek) CALL(truncate) CALL(ftruncate) CALL(fallocate) CALL(fadvise64)                     \
    CALL(fsync) CALL(fdatasync) CALL(syncfs) CALL(getdents64)                                      \
    /* descriptors.c: the descriptors themselves */                                                \
    CALL(close) CALL(close_range) CALL(dup) CALL(dup3) CALL(fcntl) CALL(flock) CALL(ioctl)         \
    /* pipe.c */                                                                                   \
    CALL(pipe2)                                                                                    \
    /* poll.c */                                                                                   \
    CALL(ppoll) CALL(pselect6)                                                                     \
    /* epoll.c */                                                                                  \
    CALL(epoll_create1) CALL(epoll_ctl) CALL(epoll_pwait) CALL(epoll_pwait2)                       \
    /* eventfd.c and timerfd.c */                                                                  \
    CALL(eventfd2) CALL(timerfd_create) CALL(timerfd_settime) CALL(timerfd_gettime)                \
    /* sockets.c, socket_messages.c and socket_options.c */                                        \
    CALL(socket) CALL(socketpair) CALL(bind) CALL(listen) CALL(accept) CALL(accept4) CALL(connect) \
    CALL(getsockname) CALL(getpeername) CALL(shutdown) CALL(getsockopt) CALL(setsockopt)           \
    CALL(sendto) CALL(recvfrom) CALL(sendmsg) CALL(recvmsg)                                        \
    /* open.c */                                                                                   \
    CALL(openat)                                                                                   \
    /* metadata.c */                                                                               \
    CALL(fstat) CALL(newfstatat) CALL(faccessat) CALL(faccessat2) CALL(readlinkat)                 \
    CALL(statfs) CALL(fstatfs)                                                                     \
    /* attributes.c */                                                                             \
    CALL(fchmod) CALL(fchmodat) CALL(fchown) CALL(fchownat) CALL(utimensat)                        \
    /* directories.c: names, and the working directory */                                          \
    CALL(mkdirat) CALL(unlinkat) CALL(renameat) CALL(renameat2) CALL(linkat) CALL(symlinkat)       \
    CALL(mknodat) CALL(getcwd) CALL(chdir) CALL(fchdir) CALL(umask)                                \
    /* memory.c */                                                                                 \
    CALL(mmap) CALL(munmap) CALL(mprotect) CALL(madvise) CALL(msync)                               \
    /* futex.c */                                                                                  \
    CALL(futex) CALL(set_tid_address) CALL(set_robust_list) CALL(get_robust_list)                  \
    /* time.c */                                                                                   \
    CALL(clock_gettime) CALL(clock_getres) CALL(gettimeofday)                                      \
    CALL(nanosleep) CALL(clock_nanosleep) CALL(getrusage) CALL(times)                              \
    /* signals.c */                                                                                \
    CALL(rt_sigaction) CALL(rt_sigprocmask) CALL(rt_sigpending)                                    \
    CALL(rt_sigsuspend) CALL(rt_sigtimedwait)                                                      \
    /* kill.c */                                                                                   \
    CALL(kill) CALL(tkill) CALL(tgkill) CALL(rt_sigqueueinfo) CALL(rt_tgsigqueueinfo)              \
    /* exit.c */                                                                                   \
    CALL(exit) CALL(exit_group)                                                                    \
    /* identity.c */                                                                               \
    CALL(getpid) CALL(getppid) CALL(gettid) CALL(getpgid) CALL(setpgid) CALL(getsid) CALL(setsid)  \
    CALL(getuid) CALL(geteuid) CALL(getgid) CALL(getegid) CALL(getresuid) CALL(getresgid)          \
    CALL(setuid) CALL(setgid) CALL(setresuid) CALL(setresgid) CALL(setreuid) CALL(setregid)        \
    CALL(getgroups) CALL(prctl)                                                                    \
    /* system.c */                                                                                 \
    CALL(uname) CALL(prlimit64) CALL(sysinfo) CALL(getrandom) CALL(getpriority)                    \
    CALL(sched_yield) CALL(sched_getaffinity)                                                      \
    ARCH_CALLS(CALL)

// In a library, which has one thread and no handlers, these fail with ENOSYS too.
#define PROGRAM_CALLS(CALL)                                                                        \
    /* clone.c, execve.c and exit.c */                                                             \
    CALL(clone) CALL(execve) CALL(execveat) CALL(wait4) CALL(waitid)                               \
    /* mremap.c */ \
    CALL(mremap) \
    /* signals.c */                                                                                \
    CALL(rt_sigreturn) CALL(sigaltstack)                                                           \
    /* timers.c */                                                                                 \
    CALL(setitimer) CALL(getitimer) CALL(timer_create) CALL(timer_delete)                          \
    CALL(timer_settime) CALL(timer_gettime) CALL(timer_getoverrun)                                 \
    /* system.c */                                                                                 \
    CALL(lfi_yield) CALL(sched_setaffinity)                                                        \
    ARCH_PROGRAM_CALLS(CALL)
// clang-format on

#endif
