// Each call goes straight to Linux, with the guest's descriptors and paths as they are. Nothing is
// checked or confined, so this costs less than any real host, and is fit only for trusted programs.
#define _GNU_SOURCE
#include "wasi.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/stat.h>
#include <sys/uio.h>
#include <time.h>
#include <unistd.h>

typedef uint32_t u32;
typedef uint64_t u64;

#define CALL(name, ...)                                                                            \
    u32 w2c_wasi__snapshot__preview1_##name([[maybe_unused]] wasi_host *host, __VA_ARGS__)
#define GUEST(type, address) ((type *)(host->memory + (address)))

enum { ROOT = 3 }; // the one directory that is open from the start
enum { MOST_BUFFERS = 16 };

// WASI's own numbers.
enum { SUCCESS = 0, BAD_DESCRIPTOR = 8, IO_ERROR = 29, NOT_IMPLEMENTED = 52 };
enum { OTHER_FILE = 0, CHARACTER_DEVICE = 2, DIRECTORY = 3, REGULAR_FILE = 4, SYMBOLIC_LINK = 7 };
enum { MAY_READ = 1 << 1, MAY_SEEK = 1 << 2, MAY_TELL = 1 << 5, MAY_WRITE = 1 << 6 };
enum { CREATE = 1, ONLY_DIRECTORY = 2, EXCLUSIVE = 4, TRUNCATE = 8 };
enum { APPEND = 1, FOLLOW_LINKS = 1 };

struct buffer {
    u32 address, size;
};

struct descriptor_status {
    uint8_t type;
    uint16_t flags;
    u64 rights, inherited_rights;
};

struct file_status {
    u64 device, inode;
    uint8_t type;
    u64 links, size, accessed, modified, changed;
};

void wasi_start(wasi_host *host, uint8_t *memory, char **arguments) {
    *host = (wasi_host){memory, arguments};
    int root = open("/", O_PATH);
    if (root < 0 || dup2(root, ROOT) < 0) {
        perror("cannot open /");
        exit(EXIT_FAILURE);
    }
    madvise(memory, (size_t)1 << 32, MADV_HUGEPAGE);
}

static u32 last_error(void) {
    static const uint8_t numbers[] = {
        [EACCES] = 2,  [EBADF] = BAD_DESCRIPTOR, [EEXIST] = 20, [EINVAL] = 28, [EISDIR] = 31,
        [ENOENT] = 44, [ENOTDIR] = 54,           [ESPIPE] = 70};
    // NOLINTNEXTLINE(clang-analyzer-unix.Errno): it thinks that openat can succeed with a negative
    return (size_t)errno < sizeof numbers && numbers[errno] ? numbers[errno] : IO_ERROR;
}

#define STATUS_OF(result) ((result) < 0 ? last_error() : SUCCESS)

static u64 nanoseconds(struct timespec time) {
    return time.tv_sec * UINT64_C(1000000000) + time.tv_nsec;
}

// The process ------------------------------------------------------------------------------------

CALL(args_sizes_get, u32 count, u32 size) {
    *GUEST(u32, count) = *GUEST(u32, size) = 0;
    for (char **argument = host->arguments; *argument; argument++) {
        *GUEST(u32, count) += 1;
        *GUEST(u32, size) += strlen(*argument) + 1;
    }
    return SUCCESS;
}

CALL(args_get, u32 pointers, u32 text) {
    for (size_t i = 0; host->arguments[i]; i++) {
        size_t size = strlen(host->arguments[i]) + 1;
        memcpy(GUEST(char, text), host->arguments[i], size);
        GUEST(u32, pointers)[i] = text;
        text += size;
    }
    return SUCCESS;
}

// Workloads run with an empty environment.
CALL(environ_sizes_get, u32 count, u32 size) {
    *GUEST(u32, count) = *GUEST(u32, size) = 0;
    return SUCCESS;
}

CALL(environ_get, u32, u32) {
    return SUCCESS;
}

// The clocks have Linux's numbers.
CALL(clock_time_get, u32 clock, u64, u32 time) {
    struct timespec now = {0};
    int result = clock_gettime((clockid_t)clock, &now);
    *GUEST(u64, time) = nanoseconds(now);
    return STATUS_OF(result);
}

CALL(random_get, u32 bytes, u32 size) {
    return STATUS_OF(getrandom(GUEST(void, bytes), size, 0));
}

u32 w2c_wasi__snapshot__preview1_sched_yield(wasi_host *) {
    return SUCCESS;
}

void w2c_wasi__snapshot__preview1_proc_exit(wasi_host *, u32 status) {
    _exit((int)status);
}

// Descriptors ------------------------------------------------------------------------------------

CALL(fd_prestat_get, int fd, u32 kind_and_length) {
    GUEST(u32, kind_and_length)[0] = 0;
    GUEST(u32, kind_and_length)[1] = strlen("/");
    return fd == ROOT ? SUCCESS : BAD_DESCRIPTOR;
}

CALL(fd_prestat_dir_name, int, u32 name, u32) {
    *GUEST(char, name) = '/';
    return SUCCESS;
}

static u32 transfer(wasi_host *host, typeof(readv) call, int fd, u32 buffers, u32 count, u32 done) {
    struct iovec vector[MOST_BUFFERS];
    count = count < MOST_BUFFERS ? count : MOST_BUFFERS;
    for (u32 i = 0; i < count; i++) {
        struct buffer buffer = GUEST(struct buffer, buffers)[i];
        vector[i] = (struct iovec){GUEST(void, buffer.address), buffer.size};
    }
    ssize_t result = call(fd, vector, (int)count);
    *GUEST(u32, done) = result;
    return STATUS_OF(result);
}

CALL(fd_read, int fd, u32 buffers, u32 count, u32 done) {
    return transfer(host, readv, fd, buffers, count, done);
}

CALL(fd_write, int fd, u32 buffers, u32 count, u32 done) {
    return transfer(host, writev, fd, buffers, count, done);
}

CALL(fd_seek, int fd, off_t offset, int whence, u32 position) {
    return STATUS_OF(*GUEST(off_t, position) = lseek(fd, offset, whence));
}

CALL(fd_tell, int fd, u32 position) {
    return STATUS_OF(*GUEST(off_t, position) = lseek(fd, 0, SEEK_CUR));
}

CALL(fd_close, int fd) {
    return STATUS_OF(close(fd));
}

CALL(fd_renumber, int from, int to) {
    return dup2(from, to) < 0 ? last_error() : STATUS_OF(close(from));
}

static uint8_t type_of(mode_t mode) {
    return S_ISREG(mode)   ? REGULAR_FILE
           : S_ISDIR(mode) ? DIRECTORY
           : S_ISCHR(mode) ? CHARACTER_DEVICE
           : S_ISLNK(mode) ? SYMBOLIC_LINK
                           : OTHER_FILE;
}

static u32 describe(int fd, const char *path, int flags, struct file_status *status) {
    struct stat file;
    if (fstatat(fd, path, &file, flags) == -1) {
        return last_error();
    }
    *status = (struct file_status){.device = file.st_dev,
                                   .inode = file.st_ino,
                                   .type = type_of(file.st_mode),
                                   .links = file.st_nlink,
                                   .size = file.st_size,
                                   .accessed = nanoseconds(file.st_atim),
                                   .modified = nanoseconds(file.st_mtim),
                                   .changed = nanoseconds(file.st_ctim)};
    return SUCCESS;
}

CALL(fd_filestat_get, int fd, u32 status) {
    return describe(fd, "", AT_EMPTY_PATH, GUEST(struct file_status, status));
}

// wasi-libc takes a device that cannot seek for a terminal.
CALL(fd_fdstat_get, int fd, u32 status) {
    struct file_status file = {0};
    u32 result = describe(fd, "", AT_EMPTY_PATH, &file);
    u64 denied = file.type == CHARACTER_DEVICE && isatty(fd) ? MAY_SEEK | MAY_TELL : 0;
    *GUEST(struct descriptor_status, status) =
        (struct descriptor_status){file.type, 0, ~denied, UINT64_MAX};
    return result;
}

// Programs ask only not to block, and no workload's file does.
CALL(fd_fdstat_set_flags, int, u32) {
    return SUCCESS;
}

// Paths ------------------------------------------------------------------------------------------

#define PATH(address, length) strndupa(GUEST(char, address), length)

CALL(path_open, int directory, u32 lookup, u32 path, u32 length, u32 how, u64 rights, u64,
     u32 descriptor_flags, u32 fd) {
    int flags = !(rights & MAY_WRITE) ? O_RDONLY : rights & MAY_READ ? O_RDWR : O_WRONLY;
    flags |= (how & CREATE ? O_CREAT : 0) | (how & ONLY_DIRECTORY ? O_DIRECTORY : 0) |
             (how & EXCLUSIVE ? O_EXCL : 0) | (how & TRUNCATE ? O_TRUNC : 0) |
             (descriptor_flags & APPEND ? O_APPEND : 0) | (lookup & FOLLOW_LINKS ? 0 : O_NOFOLLOW);
    return STATUS_OF(*GUEST(int, fd) = openat(directory, PATH(path, length), flags, 0666));
}

CALL(path_filestat_get, int directory, u32 lookup, u32 path, u32 length, u32 status) {
    return describe(directory, PATH(path, length), lookup & FOLLOW_LINKS ? 0 : AT_SYMLINK_NOFOLLOW,
                    GUEST(struct file_status, status));
}

CALL(path_unlink_file, int directory, u32 path, u32 length) {
    return STATUS_OF(unlinkat(directory, PATH(path, length), 0));
}

// Calls that programs import, but that no workload's result depends on ----------------------------

#define REFUSED(name, ...)                                                                         \
    CALL(name, __VA_ARGS__) {                                                                      \
        return NOT_IMPLEMENTED;                                                                    \
    }

REFUSED(fd_filestat_set_size, int, u64)
REFUSED(fd_filestat_set_times, int, u64, u64, u32)
REFUSED(fd_readdir, int, u32, u32, u64, u32)
REFUSED(fd_sync, int)
REFUSED(path_create_directory, int, u32, u32)
REFUSED(path_filestat_set_times, int, u32, u32, u32, u64, u64, u32)
REFUSED(path_readlink, int, u32, u32, u32, u32, u32)
REFUSED(path_remove_directory, int, u32, u32)
REFUSED(path_rename, int, u32, u32, int, u32, u32)
REFUSED(path_symlink, u32, u32, int, u32, u32)
REFUSED(poll_oneoff, u32, u32, u32, u32)
