// The calls on files. /work is an empty, writable grant, and descriptor 2 is a terminal.
#include "guest.h"

#include <poll.h>
#include <sys/epoll.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <time.h>

enum { HERE = AT_FDCWD, SPARE = 100 };
#define RANGE(buffer, size) LONGS((long)(buffer), size)

static void describe(long file) {
    CALL(fstat, file, out);
    CALL(fstatfs, file, out);
}

static void describe_path(const char *path) {
    CALL(newfstatat, HERE, path, out, AT_SYMLINK_NOFOLLOW);
    CALL(statfs, path, out);
}

// Describes it, and then reads or lists it.
static void show(const char *path, bool is_directory) {
    describe_path(path);
    long file = PLAIN(openat, HERE, path, O_RDONLY);
    describe(file);
    if (is_directory)
        CALL(getdents64, file, out, sizeof out);
    else
        CALL(read, file, out, sizeof out);
    PLAIN(close, file);
}

static void use_contents(long file) {
    CALL(write, file, "some text", 9);
    CALL(writev, file, RANGE("more", 4), 1);
    CALL(pwrite64, file, "far", 3, 1000);
    CALL(pwritev, file, RANGE("further", 7), 1, 2000);
    CALL(lseek, file, 0, SEEK_SET);
    CALL(read, file, out, 3);
    CALL(readv, file, RANGE(out, 300), 1);
    CALL(pread64, file, out, sizeof out, 0);
    CALL(preadv, file, RANGE(out, sizeof out), 1, 5);
    CALL(ioctl, file, FIONREAD, out);
    CALL(truncate, "file", 3000);
    CALL(ftruncate, file, 2500);
    CALL(fallocate, file, 0, 0, 2600);
    CALL(fadvise64, file);
    CALL(fsync, file);
    CALL(fdatasync, file);
    CALL(syncfs, file);
    describe(file);

    CALL(munmap, CALL(mmap, 0, PAGE, PROT_READ, MAP_PRIVATE, file), PAGE);
    if (!is_library)
        CALL(munmap, CALL(mmap, 0, 2600, PROT_READ, MAP_SHARED, file), 2600);
}

static void use_descriptors(long file) {
    CALL(close, CALL(dup, file));
    CALL(dup3, file, SPARE);
    CALL(close_range, SPARE, SPARE);
    CALL(fcntl, file, F_GETFL);
    CALL(flock, file, LOCK_EX);
    long other = PLAIN(openat, HERE, "file", O_RDWR);
    struct flock *lock = (struct flock *)more_out;
    *lock = (struct flock){.l_type = F_WRLCK, .l_len = 10};
    CALL(fcntl, other, F_OFD_SETLK, lock);
    CALL(fcntl, file, F_GETLK, lock);
    *lock = (struct flock){.l_type = F_RDLCK, .l_start = 20};
    CALL(fcntl, file, F_OFD_GETLK, lock);
    PLAIN(close, other);

    describe(2);
    CALL(ioctl, 2, TCGETS, out);
    CALL(ioctl, 2, TIOCGWINSZ, out);
    if (!is_library) {
        CALL(ioctl, 2, TIOCGPGRP, out);
        CALL(ioctl, 2, TIOCGSID, out);
    }
}

static void use_names(long file) {
    CALL(faccessat, HERE, "file", 0);
    CALL(faccessat2, HERE, "file", 0, 0);
    CALL(fchmod, file, 0600);
    CALL(fchmodat, HERE, "file", 0644);
    CALL(fchown, file, -1, -1);
    CALL(fchownat, HERE, "file", -1, -1);
    CALL(utimensat, HERE, "file");
    CALL(mkdirat, HERE, "directory", 0700);
    CALL(mknodat, HERE, "fifo", S_IFIFO | 0600);
    CALL(linkat, HERE, "file", HERE, "twin");
    CALL(renameat, HERE, "twin", HERE, "moved");
    CALL(renameat2, HERE, "moved", HERE, "twin");
    CALL(symlinkat, "file", HERE, "link");
    CALL(readlinkat, HERE, "link", out, sizeof out);
    describe_path("link");
    show("/work", true);
    long directory = PLAIN(openat, HERE, "directory", O_RDONLY);
    CALL(fchdir, directory);
    CALL(getcwd, out, sizeof out);
    CALL(chdir, "..");
    PLAIN(close, directory);
    CALL(unlinkat, HERE, "directory", AT_REMOVEDIR);
    CALL(unlinkat, HERE, "fifo");
    CALL(unlinkat, HERE, "twin");
    CALL(unlinkat, HERE, "link");
}

// What the runtime makes up.
static void use_virtual_files(void) {
    static const char *const directories[] = {"/",     "/dev",       "/dev/fd",
                                              "/proc", "/proc/self", "/proc/self/fd"};
    static const char *const files[] = {"/dev/null",          "/dev/zero",       "/proc/self/comm",
                                        "/proc/self/cmdline", "/proc/self/stat", "/proc/1/status"};
    for (size_t i = 0; i < sizeof directories / sizeof *directories; i++)
        show(directories[i], true);
    for (size_t i = 0; i < sizeof files / sizeof *files; i++)
        show(files[i], false);
    describe_path("/dev/fd/1");
    CALL(readlinkat, HERE, "/proc/self", out, sizeof out);
}

static void wait_for(long ready) {
    long set = CALL(epoll_create1);
    CALL(epoll_ctl, set, EPOLL_CTL_ADD, ready, (&(struct epoll_event){EPOLLIN, {.u64 = 1}}));
    CALL(epoll_ctl, set, EPOLL_CTL_ADD, 1, (&(struct epoll_event){EPOLLOUT, {.u64 = 2}}));
    CALL(epoll_pwait, set, out, 8, -1);
    CALL(epoll_pwait2, set, out, 8);
    describe(set);
    *(struct pollfd *)out = (struct pollfd){(int)ready, POLLIN, 0};
    more_out[0] = more_out[1] = 100;
    CALL(ppoll, out, 1, more_out);
    out[0] = 1L << ready;
    CALL(pselect6, ready + 1, out, 0, 0, more_out);
#ifdef __x86_64__
    CALL(select, ready + 1, out, 0, 0, LONGS(100, 0));
    CALL(poll, (&(struct pollfd){(int)ready, POLLIN, 0}), 1, -1);
    CALL(epoll_wait, set, out, 8, -1);
#endif
    PLAIN(close, set);
}

static void use_channels(void) {
    int ends[2];
    CALL(pipe2, ends);
    CALL(write, ends[1], "abc", 3);
    describe(ends[0]);
    wait_for(ends[0]);
    CALL(ioctl, ends[0], FIONREAD, out);
    CALL(fcntl, ends[0], F_SETPIPE_SZ, 128 * KIB);
    CALL(read, ends[0], out, sizeof out);

    long counter = CALL(eventfd2, 7);
    describe(counter);
    CALL(read, counter, out, sizeof out);
    long timer = CALL(timerfd_create, CLOCK_MONOTONIC);
    CALL(timerfd_settime, timer, 0, LONGS(100, 0, 0, 1), out);
    CALL(read, timer, out, sizeof out);
    CALL(timerfd_gettime, timer, out);
    describe(timer);
}

static void use_older_calls(void) {
#ifdef __x86_64__
    CALL(dup2, CALL(creat, "old", 0600), SPARE);
    CALL(open, "old", O_RDONLY);
    CALL(access, "old", 0);
    CALL(chmod, "old", 0644);
    CALL(chown, "old", -1, -1);
    CALL(lchown, "old", -1, -1);
    CALL(stat, "old", out);
    CALL(link, "old", "twin");
    CALL(rename, "twin", "moved");
    CALL(symlink, "old", "link");
    CALL(lstat, "link", out);
    CALL(readlink, "link", out, sizeof out);
    CALL(mknod, "fifo", S_IFIFO | 0600);
    CALL(mkdir, "directory", 0700);
    CALL(rmdir, "directory");
    CALL(unlink, "old");
    CALL(unlink, "moved");
    CALL(unlink, "link");
    CALL(unlink, "fifo");
    CALL(pipe, out);
    CALL(eventfd, 0);
    CALL(epoll_create, 1);
#endif
}

void use_files(void) {
    CALL(chdir, "/work");
    CALL(umask, 022);
    long file = CALL(openat, HERE, "file", O_CREAT | O_RDWR, 0644);
    use_contents(file);
    use_descriptors(file);
    use_names(file);
    use_virtual_files();
    use_channels();
    use_older_calls();
    CALL(unlinkat, HERE, "file");
    PLAIN(close_range, 3, SPARE);
}
