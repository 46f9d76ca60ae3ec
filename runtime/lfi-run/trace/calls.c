#include "calls.h"

#include <asm/unistd.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdbool.h>
#include <string.h>

#include "values.h"

enum { MAX_ARGUMENTS = 6, NAME_SIZE = 32, LAST_ERRNO = 4095, RESTARTS = -512 };

static const char linux_names[][NAME_SIZE] = {
#include "linux_calls.inc"
};

// By name, since the architectures differ in their numbers and in which calls they have.
static const struct signature {
    const char *names; // parted by spaces
    uint8_t kinds[MAX_ARGUMENTS];
} signatures[] = {
    {"fork vfork pause sync sched_yield rt_sigreturn setsid getpid getppid gettid getpgrp getuid "
     "geteuid getgid getegid",
     {NONE}},
    {"close dup fchdir fsync fdatasync syncfs exit exit_group alarm getpgid getsid setuid setgid "
     "eventfd epoll_create timer_delete timer_getoverrun lfi_yield",
     {INT}},
    {"dup2 setpgid listen shutdown getpriority setreuid setregid", {INT, INT}},
    {"fchown close_range setpriority setresuid setresgid membarrier", {INT, INT, INT}},
    {"brk set_tid_address uname sysinfo times", {POINTER}},
    {"gettimeofday sigaltstack", {POINTER, POINTER}},
    {"getresuid getresgid", {POINTER, POINTER, POINTER}},
    {"getrusage getitimer getgroups setgroups fstatfs timer_gettime timerfd_gettime",
     {INT, POINTER}},

    // Descriptors
    {"read", {INT, OUT | BYTES, SIZE}},
    {"write", {INT, BYTES, SIZE}},
    {"pread64", {INT, OUT | BYTES, SIZE, LONG}},
    {"pwrite64", {INT, BYTES, SIZE, LONG}},
    {"readv", {INT, OUT | VECTORS, INT}},
    {"writev", {INT, VECTORS, INT}},
    {"preadv preadv2", {INT, OUT | VECTORS, INT, LONG}},
    {"pwritev pwritev2", {INT, VECTORS, INT, LONG}},
    {"sendfile", {INT, INT, POINTER, SIZE}},
    {"copy_file_range splice", {INT, POINTER, INT, POINTER, SIZE, HEX}},
    {"lseek", {INT, LONG, WHENCE}},
    {"getdents64", {INT, POINTER, SIZE}},
    {"ftruncate", {INT, LONG}},
    {"fallocate", {INT, HEX, LONG, LONG}},
    {"fadvise64", {INT, LONG, LONG, INT}},
    {"fstat", {INT, OUT | STAT}},
    {"fchmod", {INT, MODE}},
    {"dup3", {INT, INT, DESCRIPTOR_FLAGS}},
    {"fcntl", {INT, FCNTL_COMMAND, HEX}},
    {"flock", {INT, LOCK_COMMAND}},
    {"ioctl", {INT, IOCTL_COMMAND, HEX}},
    {"pipe", {OUT | DESCRIPTOR_PAIR}},
    {"pipe2", {OUT | DESCRIPTOR_PAIR, DESCRIPTOR_FLAGS}},
    {"eventfd2", {INT, DESCRIPTOR_FLAGS}},

    // Paths
    {"open", {PATH, OPEN_FLAGS, MODE}},
    {"openat", {DIRECTORY, PATH, OPEN_FLAGS, MODE}},
    {"chdir chroot rmdir unlink", {PATH}},
    {"creat chmod mkdir mknod", {PATH, MODE}},
    {"fchmodat mkdirat mknodat", {DIRECTORY, PATH, MODE}},
    {"chown lchown", {PATH, INT, INT}},
    {"fchownat", {DIRECTORY, PATH, INT, INT, AT_FLAGS}},
    {"stat lstat", {PATH, OUT | STAT}},
    {"newfstatat", {DIRECTORY, PATH, OUT | STAT, AT_FLAGS}},
    {"statx", {DIRECTORY, PATH, AT_FLAGS, HEX, POINTER}},
    {"statfs", {PATH, POINTER}},
    {"access", {PATH, ACCESS_MODE}},
    {"faccessat", {DIRECTORY, PATH, ACCESS_MODE}},
    {"faccessat2", {DIRECTORY, PATH, ACCESS_MODE, HEX}},
    {"readlink", {PATH, OUT | BYTES, SIZE}},
    {"readlinkat", {DIRECTORY, PATH, OUT | BYTES, SIZE}},
    {"link rename symlink", {PATH, PATH}},
    {"linkat", {DIRECTORY, PATH, DIRECTORY, PATH, AT_FLAGS}},
    {"renameat", {DIRECTORY, PATH, DIRECTORY, PATH}},
    {"renameat2", {DIRECTORY, PATH, DIRECTORY, PATH, HEX}},
    {"symlinkat", {PATH, DIRECTORY, PATH}},
    {"unlinkat", {DIRECTORY, PATH, AT_FLAGS}},
    {"utimensat", {DIRECTORY, PATH, POINTER, AT_FLAGS}},
    {"truncate", {PATH, LONG}},
    {"getcwd", {OUT | PATH, SIZE}},
    {"umask", {MODE}},

    // Waiting
    {"poll", {POLL_LIST, SIZE, INT}},
    {"ppoll", {POLL_LIST, SIZE, TIME, SIGNAL_SET}},
    {"select", {INT, POINTER, POINTER, POINTER, POINTER}},
    {"pselect6", {INT, POINTER, POINTER, POINTER, TIME, POINTER}},
    {"epoll_create1", {DESCRIPTOR_FLAGS}},
    {"epoll_ctl", {INT, EPOLL_COMMAND, INT, POINTER}},
    {"epoll_wait", {INT, POINTER, INT, INT}},
    {"epoll_pwait", {INT, POINTER, INT, INT, SIGNAL_SET}},
    {"futex", {POINTER, FUTEX_COMMAND, INT, HEX}},

    // Sockets
    {"socket", {FAMILY, SOCKET_TYPE, INT}},
    {"socketpair", {FAMILY, SOCKET_TYPE, INT, OUT | DESCRIPTOR_PAIR}},
    {"bind connect", {INT, SOCKET_ADDRESS, INT}},
    {"accept getsockname getpeername", {INT, OUT | SOCKET_ADDRESS, POINTER}},
    {"accept4", {INT, OUT | SOCKET_ADDRESS, POINTER, DESCRIPTOR_FLAGS}},
    {"sendto", {INT, BYTES, SIZE, MESSAGE_FLAGS, SOCKET_ADDRESS, INT}},
    {"recvfrom", {INT, OUT | BYTES, SIZE, MESSAGE_FLAGS, OUT | SOCKET_ADDRESS, POINTER}},
    {"sendmsg recvmsg", {INT, POINTER, MESSAGE_FLAGS}},
    {"setsockopt", {INT, INT, INT, BYTES, INT}},
    {"getsockopt", {INT, INT, INT, POINTER, POINTER}},

    // Memory
    {"mmap", {POINTER, SIZE, PROTECTION, MAP_FLAGS, INT, HEX}},
    {"munmap mlock munlock set_robust_list", {POINTER, SIZE}},
    {"mprotect", {POINTER, SIZE, PROTECTION}},
    {"madvise", {POINTER, SIZE, ADVICE}},
    {"mremap", {POINTER, SIZE, SIZE, REMAP_FLAGS}},
    {"msync getrandom", {POINTER, SIZE, HEX}},

    // Time
    {"clock_gettime clock_getres", {CLOCK, OUT | TIME}},
    {"nanosleep", {TIME, POINTER}},
    {"clock_nanosleep", {CLOCK, HEX, TIME, POINTER}},
    {"setitimer", {INT, POINTER, POINTER}},
    {"timer_create", {CLOCK, POINTER, POINTER}},
    {"timerfd_create", {CLOCK, DESCRIPTOR_FLAGS}},
    {"timer_settime timerfd_settime", {INT, HEX, POINTER, POINTER}},

    // Signals
    {"rt_sigaction", {SIGNAL, ACTION, OUT | ACTION, SIZE}},
    {"rt_sigprocmask", {MASK_COMMAND, SIGNAL_SET, OUT | SIGNAL_SET, SIZE}},
    {"rt_sigpending", {OUT | SIGNAL_SET, SIZE}},
    {"rt_sigsuspend", {SIGNAL_SET, SIZE}},
    {"rt_sigtimedwait", {SIGNAL_SET, POINTER, TIME, SIZE}},
    {"rt_sigqueueinfo", {INT, SIGNAL, POINTER}},
    {"rt_tgsigqueueinfo", {INT, INT, SIGNAL, POINTER}},
    {"kill tkill", {INT, SIGNAL}},
    {"tgkill", {INT, INT, SIGNAL}},

    // Processes
    {"clone", {CLONE_FLAGS, POINTER}},
    {"execve", {PATH, ARGUMENTS, ENVIRONMENT}},
    {"execveat", {DIRECTORY, PATH, ARGUMENTS, ENVIRONMENT, AT_FLAGS}},
    {"wait4", {INT, OUT | WAIT_STATUS, WAIT_FLAGS, POINTER}},
    {"waitid", {INT, INT, POINTER, WAIT_FLAGS, POINTER}},
    {"get_robust_list", {INT, POINTER, POINTER}},
    {"prlimit64", {INT, RESOURCE, POINTER, POINTER}},
    {"getrlimit setrlimit", {RESOURCE, POINTER}},
    {"sched_getaffinity sched_setaffinity", {INT, SIZE, POINTER}},
    {"arch_prctl prctl", {HEX, HEX}},
};

// "" if neither the runtime nor the system's headers know it.
static const char *name_of(const lfi_event *event) {
    if (event->name)
        return event->name;
    return event->number < sizeof linux_names / NAME_SIZE ? linux_names[event->number] : "";
}

static bool is_among(const char *name, const char *names) {
    while (*names) {
        size_t length = strcspn(names, " ");
        if (strncmp(name, names, length) == 0 && !name[length])
            return true;
        names += length + strspn(names + length, " ");
    }
    return false;
}

// Fills in `kinds`, and ends it with NONE.
static void find_kinds(const lfi_event *event, uint8_t kinds[MAX_ARGUMENTS + 1]) {
    memset(kinds, HEX, MAX_ARGUMENTS);
    kinds[MAX_ARGUMENTS] = NONE;
    for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++) {
        if (is_among(name_of(event), signatures[i].names)) {
            memcpy(kinds, signatures[i].kinds, MAX_ARGUMENTS);
            break;
        }
    }
    for (size_t i = 0; i < MAX_ARGUMENTS; i++)
        if (kinds[i] == OPEN_FLAGS && !(event->arguments[i] & O_CREAT))
            kinds[i + 1] = NONE; // the mode means nothing
}

// Goes from the first argument up to the first output, or from there to the end.
static void add_arguments(struct line *line, const lfi_event *event, bool is_over) {
    uint8_t kinds[MAX_ARGUMENTS + 1];
    find_kinds(event, kinds);
    bool waits_for_end = false;
    for (size_t i = 0; kinds[i]; i++) {
        waits_for_end |= (kinds[i] & OUT) != 0;
        if (waits_for_end == is_over) {
            add_argument(line, event, i, kinds[i]);
            line_add(line, "%s", kinds[i + 1] ? ", " : "");
        }
    }
}

void add_call_name(struct line *line, const lfi_event *event) {
    if (*name_of(event))
        line_add(line, "%s", name_of(event));
    else
        line_add(line, "syscall_%#" PRIx64, event->number);
}

void add_call_start(struct line *line, const lfi_event *event) {
    add_call_name(line, event);
    line_add(line, "(");
    add_arguments(line, event, false);
}

void add_call_end(struct line *line, const lfi_event *event) {
    int64_t result = event->result;
    int cause = result < 0 && result >= -LAST_ERRNO ? (int)-result : 0;
    add_arguments(line, event, true);
    line_add(line, ") = ");
    if (result == RESTARTS)
        line_add(line, "? ERESTARTSYS (To be restarted)");
    else if (cause && strerrorname_np(cause))
        line_add(line, "-1 %s (%s)", strerrorname_np(cause), strerrordesc_np(cause));
    else if (is_among(name_of(event), "mmap mremap"))
        line_add(line, "%#" PRIx64, result);
    else
        line_add(line, "%" PRId64, result);
}
