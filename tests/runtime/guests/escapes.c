// Tries each way round the grants that grants.sh sets up.
#include "../check.h"

#include <sys/ioctl.h>

static void leave_the_grants(const char *host_secret) {
    FAILS(open(host_secret, O_RDONLY), ENOENT);
    FAILS(open("/rw/../secret", O_RDONLY), ENOENT);
    FAILS(open("/rw/sub/../../../../secret", O_RDONLY), ENOENT);
    FAILS(open("/rw/absolute-link", O_RDONLY), ENOENT);
    FAILS(open("/rw/relative-link", O_RDONLY), ENOENT);
    FAILS(open("/rw/up/secret", O_RDONLY), ENOENT);
    FAILS(open("/rw/relative-link", O_WRONLY | O_CREAT | O_TRUNC, 0666), EACCES);
    FAILS(chmod("/rw/absolute-link", 0777), ENOENT);
    FAILS(truncate("/rw/relative-link", 0), ENOENT);
    FAILS(linkat(AT_FDCWD, "/rw/relative-link", AT_FDCWD, "/rw/copy", AT_SYMLINK_FOLLOW), ENOENT);
    FAILS(rename("/rw/file", "/rw/../moved"), EACCES);
    FAILS(mkdir("/new", 0777), EACCES);
    FAILS(chmod("/", 0777), EROFS);
    FAILS(open("/rw/loop", O_RDONLY), ELOOP);

    SUCCEEDS(symlink("../../secret", "/rw/sub/own-link"));
    FAILS(open("/rw/sub/own-link", O_RDONLY), ENOENT);
    int link = open("/rw/up", O_PATH | O_NOFOLLOW);
    FAILS(openat(link, "secret", O_RDONLY), ENOTDIR);
    FAILS(openat(open("/rw", O_RDONLY), "../secret", O_RDONLY), ENOENT);

    // A directory moved nearer the top must not keep its old depth.
    SUCCEEDS(mkdir("/rw/sub/deep", 0777));
    int deep = open("/rw/sub/deep", O_PATH);
    SUCCEEDS(fchdir(deep));
    SUCCEEDS(rename("/rw/sub/deep", "/rw/shallow"));
    SUCCEEDS(openat(deep, "../file", O_RDONLY));
    FAILS(openat(deep, "../../secret", O_RDONLY), ENOENT);
    FAILS(open("../../secret", O_RDONLY), ENOENT);
    // Nor may a link that takes its name lead out.
    SUCCEEDS(rmdir("/rw/shallow"));
    SUCCEEDS(symlink("..", "/rw/shallow"));
    FAILS(openat(deep, "secret", O_RDONLY), ENOENT);
}

// `directory` is read-only, and holds "file" and the empty directory "empty".
static void change_read_only(const char *directory) {
    SUCCEEDS(chdir(directory));
    FAILS(open("file", O_WRONLY), EROFS);
    FAILS(open("file", O_RDWR), EROFS);
    FAILS(open("file", O_RDONLY | O_TRUNC), EROFS);
    FAILS(open("new", O_RDONLY | O_CREAT, 0666), EROFS);
    FAILS(open("empty/new", O_WRONLY | O_CREAT, 0666), EROFS);
    FAILS(open(".", O_TMPFILE | O_RDWR, 0666), EOPNOTSUPP);
    FAILS(access("file", W_OK), EROFS);
    FAILS(truncate("file", 0), EROFS);
    FAILS(chmod("file", 0777), EROFS);
    FAILS(chmod(".", 0777), EROFS);
    FAILS(chown("file", -1, -1), EROFS);
    FAILS(utimensat(AT_FDCWD, "file", NULL, 0), EROFS);
    FAILS(unlink("file"), EROFS);
    FAILS(rmdir("empty"), EROFS);
    FAILS(mkdir("new", 0777), EROFS);
    FAILS(symlink("file", "new"), EROFS);
    FAILS(rename("file", "/rw/stolen"), EROFS);
    FAILS(rename("/rw/file", "file"), EROFS);
    FAILS(link("file", "/rw/alias"), EXDEV);
    FAILS(link("/rw/file", "new"), EROFS);

    const char *names[] = {"file", "."};
    for (int i = 0; i < 2; i++) {
        int file = open(names[i], O_RDONLY);
        FAILS(fchmod(file, 0777), EROFS);
        FAILS(fchown(dup(file), -1, -1), EROFS);
        FAILS(futimens(file, NULL), EROFS);
        FAILS(ftruncate(file, 0), EINVAL);
        FAILS(linkat(file, "", AT_FDCWD, "/rw/alias", AT_EMPTY_PATH), EINVAL);
        FAILS(ioctl(file, _IOW('f', 2, long), &(long){0}), ENOTTY); // FS_IOC_SETFLAGS
    }
    FAILS(write(open("file", O_PATH | O_RDWR | O_TRUNC), "x", 1), EBADF);
    FAILS(mmap(NULL, 1, PROT_WRITE, MAP_SHARED, open("file", O_RDONLY), 0), EACCES);
}

static void move_grants(void) {
    FAILS(rename("/rw/holder", "/rw/moved"), EBUSY);
    FAILS(rename("/rw/holder/nested", "/rw/moved"), EBUSY);
    FAILS(rename("/rw/outer", "/rw/moved"), EBUSY);
    FAILS(rename("/rw/outer/aliased", "/rw/moved"), EROFS);
    FAILS(rmdir("/rw"), EBUSY);
    FAILS(rmdir("/rw/sub/.."), EBUSY);
}

// /rw/a/b/c/inner is a read-only grant, and the host cannot search /rw/a/b.
static void move_hidden_grant(void) {
    FAILS(access("/rw/a/b/c", F_OK), EACCES);
    FAILS(rename("/rw/a", "/rw/moved"), EBUSY);
    SUCCEEDS(mkdir("/rw/other", 0777));
    SUCCEEDS(rmdir("/rw/other"));
    SUCCEEDS(chmod("/rw/a/b", 0755));
    FAILS(rename("/rw/a", "/rw/moved"), EBUSY);
    FAILS(mkdir("/rw/a/b/c/inner/new", 0777), EROFS);
}

static void move_own_directory(void) {
    SUCCEEDS(mkdir("/rw/own", 0777));
    SUCCEEDS(rename("/rw/own", "/rw/renamed"));
}

static void gain_privilege(void) {
    int file = open("/rw/created", O_WRONLY | O_CREAT, 06777);
    struct stat status;
    CHECK(fstat(file, &status) == 0 && !(status.st_mode & (S_ISUID | S_ISGID)));
    FAILS(fchmod(file, 04755), EPERM);
    FAILS(chmod("/rw/created", 02755), EPERM);
    FAILS(fchown(file, status.st_uid + 1, -1), EPERM);
    FAILS(chown("/rw/created", -1, status.st_gid + 1), EPERM);
    FAILS(open("/rw/setuid", O_WRONLY | O_TRUNC), EPERM);
    FAILS(mknod("/rw/device", S_IFCHR | 0666, 0x101), EPERM);
}

// Standard input is a directory, and standard output a log opened for appending.
static void misuse_streams(void) {
    char buffer[512];
    FAILS(openat(0, "secret", O_RDONLY), ENOTDIR);
    FAILS(fchdir(0), ENOTDIR);
    FAILS(syscall(SYS_getdents64, 0, buffer, sizeof buffer), ENOTDIR);
    FAILS(fchmod(1, 0777), EPERM);
    FAILS(futimens(1, NULL), EPERM);
    FAILS(ftruncate(1, 0), EINVAL);
    FAILS(fcntl(1, F_SETFL, 0), EPERM);
    FAILS(fcntl(1, F_SETOWN, 1), EINVAL);
    for (int descriptor = 3; descriptor < 20; descriptor++)
        FAILS(fcntl(descriptor, F_GETFD), EBADF);
}

// Standard input is a terminal.
static void misuse_terminal(void) {
    CHECK(isatty(0));
    FAILS(ioctl(0, TIOCSTI, "x"), ENOTTY);
    FAILS(ioctl(0, TIOCSWINSZ, &(struct winsize){0}), ENOTTY);
}

// The host's root is granted.
static void reach_the_host(void) {
    char target[64];
    SUCCEEDS(open("/etc/passwd", O_RDONLY));
    // The runtime has a /proc and some devices of its own.
    CHECK(readlink("/proc/self", target, sizeof target) == 1 && target[0] == '1');
    FAILS(open("/proc/self/mem", O_RDONLY), ENOENT);
    FAILS(open("/proc/self/root/etc/passwd", O_RDONLY), ENOENT);
    FAILS(open("/proc/2", O_RDONLY), ENOENT);
    FAILS(open("/etc/../proc/thread-self/maps", O_PATH), EACCES);
    FAILS(open("/dev/fd/5", O_RDONLY), ENOENT);
    FAILS(open("/dev/tty", O_RDONLY), ENXIO);
    FAILS(open("/dev/ptmx", O_RDONLY), EACCES);
    SUCCEEDS(access("/dev/null", W_OK));
    SUCCEEDS(write(open("/dev/null", O_WRONLY | O_CREAT | O_TRUNC, 0666), "x", 1));
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    if (strcmp(arguments[1], "root") == 0) {
        reach_the_host();
    } else if (strcmp(arguments[1], "terminal") == 0) {
        misuse_terminal();
    } else if (strcmp(arguments[1], "hide") == 0) {
        SUCCEEDS(chmod("/rw/a/b", 0));
        move_hidden_grant();
        move_own_directory();
    } else if (strcmp(arguments[1], "hidden") == 0) {
        move_hidden_grant();
    } else if (strcmp(arguments[1], "beside") == 0) {
        move_own_directory();
    } else {
        misuse_streams();
        leave_the_grants(arguments[1]);
        change_read_only("/ro");
        change_read_only("/rw/link-to-ro");
        change_read_only("/rw/holder/nested");
        change_read_only("/rw/outer/aliased");
        move_grants();
        gain_privilege();
        SUCCEEDS(open("/ro/writable/new", O_WRONLY | O_CREAT, 0666));
    }
    return 0;
}
