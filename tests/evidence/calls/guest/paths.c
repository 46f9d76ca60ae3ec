// Calls that take paths. host/tree.c says what the grants hold.
#include "fuzz.h"

#include <limits.h>

#define THEME PATHS
#define WORD(...) ((const char *const[]){__VA_ARGS__})
#define ANY_WORD(...) WORD(__VA_ARGS__)[below(COUNT(WORD(__VA_ARGS__)))]

static const char *name(void) {
    if (ONE_IN(2))
        return ANY_WORD("a", "b", "c", "dir", "file");
    return ANY_WORD("..", "..", "..", ".", "", "fifo", "out", "absolute", "loop", "inner", "secret",
                    "rw", "ro", "program", "self", "1", "fd");
}

static const char *well_known(void) {
    return ANY_WORD("/", "/rw", "/ro", "/ro/file", "/rw/inner/file", "/rw/inner", "/rw/../secret",
                    "/rw/out/file", "/rw/absolute/file", "/ro/out/file", "/ro/program", "/dev",
                    "/dev/null", "/dev/zero", "/dev/full", "/dev/urandom", "/dev/tty", "/dev/stdin",
                    "/dev/fd", "/dev/fd/4", "/dev/fd/6/file", "/proc", "/proc/self",
                    "/proc/self/fd", "/proc/self/fd/3", "/proc/self/exe", "/proc/1/stat",
                    "/proc/2/status", "/proc/self/status", "/proc/self/cmdline", "/proc/3/comm",
                    "/proc/self/mem");
}

// Near the limit on a name or on a path.
static char *pad(char *end) {
    const char *piece = ANY_WORD("x", "./", "/", "a/", "dir/../");
    size_t size = (piece[0] == 'x' ? NAME_MAX : PATH_MAX - 12) + below(16) - 8;
    for (size_t i = 0; i < size; i++)
        *end++ = piece[i % strlen(piece)];
    return end;
}

long path(void) {
    if (ONE_IN(5))
        return text(well_known());
    char string[PATH_MAX + 128];
    char *end =
        stpcpy(string, ANY_WORD("", "", "/rw/", "/rw/", "/rw/", "/rw/dir/", "/ro/", "/rw/inner/"));
    if (ONE_IN(40))
        end = pad(end);
    end = stpcpy(end, name());
    for (int more = 0; more < 4 && ONE_IN(3); more++)
        end = stpcpy(stpcpy(end, "/"), name());
    return text(string);
}

static long directory(void) {
    return ONE_IN(2) ? AT_FDCWD : descriptor(DIRECTORY);
}

static long mode(void) {
    return ONE_IN(4) ? below(010000) : 0777;
}

static long at_flags(void) {
    return SOME_OF(AT_SYMLINK_NOFOLLOW) | (ONE_IN(8) ? AT_EMPTY_PATH : 0);
}

static long owner(void) {
    return ONE_OF(-1, -1, 0, 1, PLAIN(getuid));
}

static long open_flags(void) {
    return below(3) | (ONE_IN(8) ? 0 : O_NONBLOCK) |
           SOME_OF(O_CREAT, O_CREAT, O_EXCL, O_TRUNC, O_APPEND, O_DIRECTORY, O_NOFOLLOW, O_PATH,
                   O_CLOEXEC);
}

long open_file(enum kind kind) {
    const char *file = ANY_WORD("/rw/file", "/rw/file", "/rw/dir/file", "/ro/file");
    if (kind == DIRECTORY)
        file = ANY_WORD("/rw", "/rw", "/rw/dir", "/rw/a", "/ro", "/rw/inner", "/", "/dev",
                        "/dev/fd", "/proc", "/proc/self", "/proc/self/fd");
    bool writes = kind == REGULAR && file[2] == 'w' && !ONE_IN(6);
    return opened(kind, TRY(openat, AT_FDCWD, text(file), writes ? O_RDWR | O_CREAT : 0, 0777));
}

STEP(openat, 20) {
    opened(REGULAR, WAIT(openat, directory(), path(), open_flags(), mode()));
}

STEP(read_well_known, 4) {
    long file = WAIT(openat, AT_FDCWD, text(well_known()), O_RDONLY | O_NONBLOCK);
    TRY(read, file, room(200), 200);
    TRY(fstat, file, ROOM(struct stat));
    opened(REGULAR, file);
}

STEP(getdents64, 6) {
    long size = length();
    TRY(getdents64, descriptor(DIRECTORY), room(size), size);
}

STEP(readlinkat, 4) {
    long size = length();
    TRY(readlinkat, directory(), ONE_IN(2) ? text("/rw/out") : path(), room(size), size);
}

STEP(getcwd, 1) {
    long size = length();
    TRY(getcwd, room(size), size);
}

// Open directories and working directories follow these.
STEP(move_directory, 3) {
    TRY(renameat, AT_FDCWD, text(ANY_WORD("/rw/dir", "/rw/a")), AT_FDCWD,
        text(ANY_WORD("/rw/dir", "/rw/a", "/rw/b/dir")));
}

CALL(newfstatat, 5, directory(), path(), ROOM(struct stat), at_flags())
CALL(faccessat, 2, directory(), path(), below(8))
CALL(faccessat2, 2, directory(), path(), below(8), SOME_OF(AT_EACCESS, AT_SYMLINK_NOFOLLOW))
CALL(statfs, 2, path(), room(120))
CALL(truncate, 3, path(), offset())
CALL(fchmod, 2, descriptor(ONE_OF(ANY, REGULAR, DIRECTORY)), mode())
CALL(fchmodat, 3, directory(), path(), mode())
CALL(fchown, 1, descriptor(ANY), owner(), owner())
CALL(fchownat, 2, directory(), path(), owner(), owner(), at_flags())
CALL(utimensat, 3, directory(), MAYBE(path()),
     MAYBE(PLACE(struct timespec[2], short_time(), {0, UTIME_OMIT})), at_flags())
CALL(mkdirat, 6, directory(), path(), mode())
CALL(mknodat, 2, directory(), path(), ONE_OF(0, S_IFREG, S_IFIFO, S_IFCHR) | mode(), 0x103)
CALL(unlinkat, 8, directory(), path(), SOME_OF(AT_REMOVEDIR))
CALL(symlinkat, 6, path(), directory(), path())
CALL(linkat, 6, directory(), path(), directory(), path(), SOME_OF(AT_SYMLINK_FOLLOW))
CALL(renameat, 5, directory(), path(), directory(), path())
CALL(renameat2, 4, directory(), path(), directory(), path(), below(3))
CALL(chdir, 3, ONE_IN(3) ? text("/rw") : path())
CALL(fchdir, 1, descriptor(DIRECTORY))
CALL(umask, 1, ONE_IN(4) ? mode() : 0)

#ifdef __x86_64__
WAITING_CALL(open, 1, path(), open_flags(), mode())
WAITING_CALL(creat, 1, path(), mode())
CALL(access, 1, path(), below(8))
CALL(chmod, 1, path(), mode())
CALL(chown, 1, path(), owner(), owner())
CALL(lchown, 1, path(), owner(), owner())
CALL(link, 2, path(), path())
CALL(lstat, 1, path(), ROOM(struct stat))
CALL(stat, 1, path(), ROOM(struct stat))
CALL(mkdir, 1, path(), mode())
CALL(mknod, 1, path(), S_IFIFO | mode())
CALL(readlink, 1, ONE_IN(2) ? text("/proc/self/exe") : path(), room(64), 64)
CALL(rename, 2, path(), path())
CALL(rmdir, 2, path())
CALL(symlink, 1, path(), path())
CALL(unlink, 1, path())
#endif
