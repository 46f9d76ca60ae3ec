#include "constants.h"

#include <linux/fcntl.h> // glibc's O_LARGEFILE is 0, but guests pass the kernel's
#include <linux/futex.h>
#include <poll.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <time.h>

#define SA_RESTORER 0x04000000

enum { MAX_NAMES = 16 };

// The bits in `mask` hold ONE_OF these values, or else any of them are set as FLAGS.
// clang-format off
#define ONE_OF(mask, ...) mask, #__VA_ARGS__, {__VA_ARGS__}
#define FLAGS(...) 0, #__VA_ARGS__, {__VA_ARGS__}
// clang-format on
#define ALL UINT32_MAX

static const struct group {
    enum kind kind;
    uint32_t mask;
    const char *names; // parted by ", "
    uint32_t values[MAX_NAMES];
} groups[] = {
    {ACCESS_MODE, ONE_OF(ALL, F_OK)},
    {ACCESS_MODE, FLAGS(R_OK, W_OK, X_OK)},
    {ADVICE, ONE_OF(ALL, MADV_NORMAL, MADV_RANDOM, MADV_SEQUENTIAL, MADV_WILLNEED, MADV_DONTNEED,
                    MADV_FREE, MADV_HUGEPAGE, MADV_NOHUGEPAGE)},
    {AT_FLAGS, FLAGS(AT_SYMLINK_NOFOLLOW, AT_REMOVEDIR, AT_SYMLINK_FOLLOW, AT_EMPTY_PATH)},
    {CLOCK,
     ONE_OF(ALL, CLOCK_REALTIME, CLOCK_MONOTONIC, CLOCK_PROCESS_CPUTIME_ID, CLOCK_THREAD_CPUTIME_ID,
            CLOCK_MONOTONIC_RAW, CLOCK_REALTIME_COARSE, CLOCK_MONOTONIC_COARSE, CLOCK_BOOTTIME)},
    {CLONE_FLAGS, FLAGS(CLONE_VM, CLONE_FS, CLONE_FILES, CLONE_SIGHAND, CLONE_VFORK, CLONE_THREAD,
                        CLONE_SYSVSEM, CLONE_SETTLS, CLONE_PARENT_SETTID, CLONE_CHILD_CLEARTID,
                        CLONE_DETACHED, CLONE_CHILD_SETTID)},
    {CLONE_FLAGS, ONE_OF(CSIGNAL, SIGCHLD)},
    {DESCRIPTOR_FLAGS, FLAGS(O_NONBLOCK, O_CLOEXEC)},
    {EPOLL_COMMAND, ONE_OF(ALL, EPOLL_CTL_ADD, EPOLL_CTL_DEL, EPOLL_CTL_MOD)},
    {FAMILY, ONE_OF(ALL, AF_UNSPEC, AF_UNIX, AF_INET, AF_INET6, AF_NETLINK, AF_PACKET)},
    {FCNTL_COMMAND, ONE_OF(ALL, F_DUPFD, F_DUPFD_CLOEXEC, F_GETFD, F_SETFD, F_GETFL, F_SETFL,
                           F_GETLK, F_SETLK, F_SETLKW, F_GETOWN, F_SETOWN, F_OFD_GETLK, F_OFD_SETLK,
                           F_OFD_SETLKW, F_GETPIPE_SZ, F_SETPIPE_SZ)},
    {FILE_TYPE, ONE_OF(ALL, S_IFREG, S_IFDIR, S_IFLNK, S_IFCHR, S_IFBLK, S_IFIFO, S_IFSOCK)},
    {FUTEX_COMMAND,
     ONE_OF(FUTEX_CMD_MASK, FUTEX_WAIT, FUTEX_WAKE, FUTEX_REQUEUE, FUTEX_CMP_REQUEUE, FUTEX_WAKE_OP,
            FUTEX_LOCK_PI, FUTEX_UNLOCK_PI, FUTEX_WAIT_BITSET, FUTEX_WAKE_BITSET)},
    {FUTEX_COMMAND, FLAGS(FUTEX_PRIVATE_FLAG, FUTEX_CLOCK_REALTIME)},
    {HANDLER_FLAGS, FLAGS(SA_NOCLDSTOP, SA_NOCLDWAIT, SA_SIGINFO, SA_RESTORER, SA_ONSTACK,
                          SA_RESTART, SA_NODEFER, SA_RESETHAND)},
    {IOCTL_COMMAND,
     ONE_OF(ALL, TCGETS, TCSETS, TCSETSW, TCSETSF, TCSBRK, TCFLSH, TIOCSCTTY, TIOCGPGRP, TIOCSPGRP,
            TIOCGSID, TIOCGWINSZ, TIOCSWINSZ, FIONREAD, FIONBIO, FIOCLEX, FIONCLEX)},
    {LOCK_COMMAND, FLAGS(LOCK_SH, LOCK_EX, LOCK_UN, LOCK_NB)},
    {MAP_FLAGS, ONE_OF(MAP_TYPE, MAP_SHARED, MAP_PRIVATE, MAP_SHARED_VALIDATE)},
    {MAP_FLAGS, FLAGS(MAP_FIXED, MAP_ANONYMOUS, MAP_GROWSDOWN, MAP_LOCKED, MAP_NORESERVE,
                      MAP_POPULATE, MAP_STACK, MAP_HUGETLB, MAP_FIXED_NOREPLACE)},
    {MASK_COMMAND, ONE_OF(ALL, SIG_BLOCK, SIG_UNBLOCK, SIG_SETMASK)},
    {MESSAGE_FLAGS,
     FLAGS(MSG_OOB, MSG_PEEK, MSG_TRUNC, MSG_DONTWAIT, MSG_WAITALL, MSG_NOSIGNAL, MSG_MORE)},
    {OPEN_FLAGS, ONE_OF(O_ACCMODE, O_RDONLY, O_WRONLY, O_RDWR)},
    {OPEN_FLAGS,
     FLAGS(O_CREAT, O_EXCL, O_NOCTTY, O_TRUNC, O_APPEND, O_NONBLOCK, O_SYNC, O_DSYNC, O_DIRECT,
           O_LARGEFILE, O_TMPFILE, O_DIRECTORY, O_NOFOLLOW, O_NOATIME, O_CLOEXEC, O_PATH)},
    {POLL_EVENTS, FLAGS(POLLIN, POLLPRI, POLLOUT, POLLERR, POLLHUP, POLLNVAL, POLLRDHUP)},
    {PROTECTION, ONE_OF(ALL, PROT_NONE)},
    {PROTECTION, FLAGS(PROT_READ, PROT_WRITE, PROT_EXEC)},
    {REMAP_FLAGS, FLAGS(MREMAP_MAYMOVE, MREMAP_FIXED)},
    {RESOURCE, ONE_OF(ALL, RLIMIT_CPU, RLIMIT_FSIZE, RLIMIT_DATA, RLIMIT_STACK, RLIMIT_CORE,
                      RLIMIT_RSS, RLIMIT_NPROC, RLIMIT_NOFILE, RLIMIT_MEMLOCK, RLIMIT_AS)},
    {SOCKET_TYPE, ONE_OF(0xf, SOCK_STREAM, SOCK_DGRAM, SOCK_RAW, SOCK_SEQPACKET)},
    {SOCKET_TYPE, FLAGS(SOCK_CLOEXEC, SOCK_NONBLOCK)},
    {WAIT_FLAGS, FLAGS(WNOHANG, WUNTRACED, WEXITED, WCONTINUED, WNOWAIT)},
    {WHENCE, ONE_OF(ALL, SEEK_SET, SEEK_CUR, SEEK_END, SEEK_DATA, SEEK_HOLE)},
};

void add_constant(struct line *line, enum kind kind, uint32_t value) {
    const char *separator = "";
    for (const struct group *group = groups; group < groups + sizeof groups / sizeof *groups;
         group++) {
        const uint32_t *known = group->values;
        for (const char *name = group->names; group->kind == kind && *name; known++) {
            int length = (int)strcspn(name, ",");
            if ((value & (group->mask ? group->mask : *known)) == *known) {
                line_add(line, "%s%.*s", separator, length, name);
                separator = "|";
                value &= ~*known;
                if (group->mask)
                    break;
            }
            name += length + strspn(name + length, ", ");
        }
    }
    if (value || !*separator)
        line_add(line, "%s%#x", separator, value);
}
