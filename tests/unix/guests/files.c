#include "unix.h"

#include <dirent.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/statvfs.h>
#include <sys/sysmacros.h>
#include <sys/uio.h>

static int new_file(const char *name) {
    int file = open(name, O_RDWR | O_CREAT | O_TRUNC, 0666);
    SUCCEEDS(file);
    return file;
}

static struct stat status_of_file(int file) {
    struct stat status;
    SUCCEEDS(fstat(file, &status));
    return status;
}

// Locks -------------------------------------------------------------------------------------------

static int lock_byte(int file, int command, short type, off_t offset) {
    return fcntl(file, command, &(struct flock){.l_type = type, .l_start = offset, .l_len = 1});
}

// 0 if nothing keeps this process from writing that byte.
static pid_t holder_of(int file, off_t offset) {
    struct flock lock = {.l_type = F_WRLCK, .l_start = offset, .l_len = 1};
    SUCCEEDS(fcntl(file, F_GETLK, &lock));
    return lock.l_type == F_UNLCK ? 0 : lock.l_pid;
}

CASE(record_locks_belong_to_a_process) {
    int file = new_file("locked"), again = open("locked", O_RDWR);
    SUCCEEDS(lock_byte(file, F_SETLK, F_WRLCK, 0));
    SUCCEEDS(lock_byte(again, F_SETLK, F_WRLCK, 0));
    SUCCEEDS(lock_byte(file, F_SETLK, F_RDLCK, 1));
    EQUAL(holder_of(again, 0), 0);
    IN_CHILD({
        EQUAL(holder_of(file, 0), getppid());
        FAILS(lock_byte(file, F_SETLK, F_RDLCK, 0), EAGAIN);
        SUCCEEDS(lock_byte(file, F_SETLK, F_RDLCK, 1));
        FAILS(lock_byte(again, F_SETLK, F_WRLCK, 1), EAGAIN);
        SUCCEEDS(lock_byte(file, F_SETLK, F_WRLCK, 2));
        SUCCEEDS(lock_byte(file, F_SETLK, F_UNLCK, 0));
    });
    EQUAL(holder_of(file, 2), 0);
    IN_CHILD(EQUAL(holder_of(file, 0), getppid()));
    SUCCEEDS(close(again));
    IN_CHILD(SUCCEEDS(lock_byte(file, F_SETLK, F_WRLCK, 0)));
    SUCCEEDS(lock_byte(file, F_SETLK, F_WRLCK, 0));
    FAILS(lock_byte(open("locked", O_RDONLY), F_SETLK, F_WRLCK, 0), EBADF);
    FAILS(lock_byte(open("locked", O_PATH), F_SETLK, F_RDLCK, 0), EBADF);
}

CASE(closing_unlocks_only_that_file) {
    int files[100];
    EACH(file, files) {
        SUCCEEDS(lock_byte(*file = new_file("locked"), F_SETLK, F_WRLCK, 0));
        SUCCEEDS(unlink("locked"));
    }
    for (size_t i = 0; i < COUNT(files); i += 3)
        SUCCEEDS(close(dup(files[i])));
    IN_CHILD(for (size_t i = 0; i < COUNT(files); i++)
                 EQUAL(holder_of(files[i], 0), i % 3 ? getppid() : 0));
}

ROLE(after_exec) {
    int file = open("locked", O_RDWR);
    IN_CHILD(EQUAL(holder_of(file, 0), getppid()));
}

CASE(record_locks_survive_exec) {
    SUCCEEDS(lock_byte(new_file("locked"), F_SETLK, F_WRLCK, 0));
    SUCCEEDS(execl(command_line[0], command_line[0], "after_exec", NULL));
}

CASE(locks_of_an_open_file) {
    int file = new_file("locked"), again = open("locked", O_RDWR);
    SUCCEEDS(lock_byte(file, F_SETLK, F_WRLCK, 0));
    FAILS(lock_byte(file, F_OFD_SETLK, F_WRLCK, 0), EAGAIN);
    SUCCEEDS(lock_byte(file, F_OFD_SETLK, F_WRLCK, 1));
    SUCCEEDS(lock_byte(again, F_OFD_SETLK, F_WRLCK, 2));
    SUCCEEDS(flock(file, LOCK_EX));
    IN_CHILD({
        SUCCEEDS(lock_byte(file, F_OFD_SETLK, F_WRLCK, 1));
        FAILS(lock_byte(again, F_OFD_SETLK, F_WRLCK, 1), EAGAIN);
        EQUAL(holder_of(again, 2), -1);
        SUCCEEDS(flock(file, LOCK_EX | LOCK_NB));
        FAILS(flock(again, LOCK_SH | LOCK_NB), EAGAIN);
    });
    SUCCEEDS(close(file));
    SUCCEEDS(lock_byte(again, F_OFD_SETLK, F_WRLCK, 1));
    SUCCEEDS(flock(again, LOCK_EX | LOCK_NB));
}

CASE(locks_exclude_each_other) {
    enum { CHILDREN = 3, ROUNDS = 100 };
    int file = new_file("counter"), count = 0;
    pid_t children[CHILDREN];
    EACH(child, children) {
        *child = FORK(for (int i = 0; i < ROUNDS; i++) {
            SUCCEEDS(lock_byte(file, F_SETLKW, F_WRLCK, 0));
            SUCCEEDS(pread(file, &count, sizeof count, 0));
            sched_yield();
            SUCCEEDS(pwrite(file, &(int){count + 1}, sizeof count, 0));
            SUCCEEDS(lock_byte(file, F_SETLK, F_UNLCK, 0));
        });
    }
    EACH(child, children)
        EQUAL(reap(*child), 0);
    SUCCEEDS(pread(file, &count, sizeof count, 0));
    EQUAL(count, CHILDREN * ROUNDS);
}

// Waiting in the host -----------------------------------------------------------------------------

static void new_fifo(void) {
    unlink("named");
    SUCCEEDS(mkfifo("named", 0666));
}

CASE(waits_can_be_interrupted) {
    int file = new_file("locked");
    new_fifo();
    SUCCEEDS(lock_byte(file, F_SETLK, F_WRLCK, 0));
    SUCCEEDS(flock(file, LOCK_EX));
    IN_CHILD({
        handle(SIGALRM, do_nothing, 0);
        tick_every(2000);
        FAILS(lock_byte(file, F_SETLKW, F_WRLCK, 0), EINTR);
        FAILS(flock(open("locked", O_RDWR), LOCK_EX), EINTR);
        FAILS(open("named", O_RDONLY), EINTR);
    });
    pid_t child = FORK(lock_byte(file, F_SETLKW, F_WRLCK, 0));
    nap();
    SUCCEEDS(kill(child, SIGKILL));
    EQUAL(reap(child), 128 + SIGKILL);
}

static unsigned char large[MIB];

CASE(handler_cuts_a_write_short) {
    new_fifo();
    int fifo = open("named", O_RDWR), queued;
    handle(SIGALRM, do_nothing, SA_RESTART);
    tick_every(2000);
    long count = write(fifo, large, sizeof large);
    SUCCEEDS(ioctl(fifo, FIONREAD, &queued));
    CHECK(count > 0 && count == queued);
}

// Linux would give a short count after the stop.
SANDBOX_CASE(write_carries_on_after_a_stop) {
    new_fifo();
    for (size_t i = 0; i < sizeof large; i++)
        large[i] = i % 251;
    struct iovec parts[] = {{large, 1000}, {NULL, 0}, {large + 1000, sizeof large - 1000}};
    pid_t child = FORK(EQUAL(writev(open("named", O_WRONLY), parts, 3), sizeof large));
    int fifo = open("named", O_RDONLY);
    static unsigned char part[100000];
    size_t total = 0;
    for (long count; (count = read(fifo, part, sizeof part)) > 0; total += count) {
        CHECK(memcmp(part, large + total, count) == 0);
        if (total < sizeof large / 2) {
            SUCCEEDS(kill(child, SIGSTOP));
            EQUAL(waitpid(child, NULL, WUNTRACED), child);
            SUCCEEDS(kill(child, SIGCONT));
        }
    }
    EQUAL(total, sizeof large);
    EQUAL(reap(child), 0);
}

// More of them wait than may look up paths at once.
CASE(many_wait_for_a_fifo) {
    new_fifo();
    pid_t readers[40];
    EACH(reader, readers)
        *reader = FORK(await_byte(open("named", O_RDONLY)));
    nap();
    int writer = open("named", O_RDWR);
    EACH(reader, readers)
        send_byte(writer);
    EACH(reader, readers)
        EQUAL(reap(*reader), 0);
}

CASE(fifo_without_a_reader) {
    new_fifo();
    FAILS(open("named", O_WRONLY | O_NONBLOCK), ENXIO);
    int reader = open("named", O_RDONLY | O_NONBLOCK), writer = open("named", O_WRONLY);
    SUCCEEDS(close(reader));
    ENDS_WITH(128 + SIGPIPE, send_byte(writer));
}

// Renames -----------------------------------------------------------------------------------------

CASE(renames_move_every_process) {
    SUCCEEDS(mkdir("here", 0777));
    new_file("here/file");
    int directory = open("here", O_RDONLY), top = open(".", O_RDONLY);
    SUCCEEDS(chdir("here"));
    pid_t child = FORK(for (int i = 0; i < 300; i++) {
        SUCCEEDS(renameat(top, "here", top, "there"));
        SUCCEEDS(renameat(top, "there", top, "here"));
    } SUCCEEDS(renameat(top, "here", top, "moved")));
    int status;
    do {
        SUCCEEDS(access("file", F_OK));
        SUCCEEDS(faccessat(directory, "file", F_OK, 0));
    } while (waitpid(child, &status, WNOHANG) == 0);
    EQUAL(status, 0);
    CHECK(strcmp(strrchr(getcwd((char[4096]){0}, 4096), '/'), "/moved") == 0);
}

static void *move_to_and_fro(void *top) {
    for (int at = *(int *)top;;) {
        SUCCEEDS(renameat(at, "roaming", at, "far/away/roaming"));
        SUCCEEDS(renameat(at, "far/away/roaming", at, "roaming"));
    }
}

// Whichever way a directory comes to be held, the renames of another thread do not lose it.
CASE(directories_are_taken_during_renames) {
    const char *names[] = {"far", "far/away", "roaming", "roaming/child"};
    EACH(name, names)
        SUCCEEDS(mkdir(*name, 0777));
    char *path = realpath("roaming", NULL);
    static int top;
    top = open(".", O_RDONLY);
    int roaming = open("roaming", O_RDONLY), child = open("roaming/child", O_RDONLY);
    SUCCEEDS(close(new_file("roaming/child/file")));
    start_thread(move_to_and_fro, &top);
    for (long round = setting("ROUNDS", 300); round > 0; round--) {
        int again = openat(roaming, ".", O_RDONLY), file = openat(child, "file", O_WRONLY);
        SUCCEEDS(faccessat(again, "child", F_OK, 0));
        SUCCEEDS(close(again));
        SUCCEEDS(close(file));
        if (chdir(path) == 0)
            SUCCEEDS(access("child", F_OK));
        SUCCEEDS(renameat(roaming, "child", roaming, "renamed"));
        SUCCEEDS(faccessat(child, "file", F_OK, 0));
        SUCCEEDS(renameat(roaming, "renamed", roaming, "child"));
    }
}

// Each use of a descriptor races another thread's closing it.
static void *churn(void *seed) {
    uint64_t state = (uintptr_t)seed;
    const char *paths[] = {"a/file", "b/file", "a", "/dev/null", "/dev/fd/10", "/proc/self/stat"};
    for (long round = setting("ROUNDS", 500); round > 0; round--) {
        int number = 10 + (int)random_below(&state, 3);
        int file = open(PICK(&state, paths), round % 2 ? O_RDWR : O_RDONLY);
        dup2(file, number);
        close(file);
        lock_byte(number, round % 3 ? F_SETLK : F_OFD_SETLK, round % 5 ? F_RDLCK : F_WRLCK, 0);
        read(number, &(char){0}, 1);
        faccessat(number, "file", F_OK, 0);
        rename(round % 2 ? "a" : "b", round % 2 ? "b" : "a");
        close(10 + (int)random_below(&state, 3));
    }
    return NULL;
}

// How many of the host's descriptors the sandbox has left.
static int count_openable(void) {
    int count = 0;
    while (open(".", O_RDONLY) >= 0)
        count++;
    EQUAL(errno, ENFILE);
    SUCCEEDS(syscall(SYS_close_range, 3, ~0U, 0));
    return count;
}

ROLE(races_leak_nothing) {
    SUCCEEDS(mkdir("a", 0777));
    SUCCEEDS(close(new_file("a/file")));
    pid_t holder = FORK(for (int i = 0; i < 20; i++) SUCCEEDS(open(".", O_RDONLY)); raise(SIGSTOP));
    EQUAL(waitpid(holder, NULL, WUNTRACED), holder);
    int before = count_openable();
    pthread_t threads[4];
    EACH(thread, threads)
        *thread = start_thread(churn, (void *)(uintptr_t)(thread - threads + 1));
    EACH(thread, threads)
        join_thread(*thread);
    SUCCEEDS(syscall(SYS_close_range, 3, ~0U, 0));
    EQUAL(count_openable(), before);
}

ROLE(device_stays) {
    FAILS(open("device", O_RDONLY), EACCES);
    FAILS(rename("device", "other"), EPERM);
    FAILS(link("device", "other"), EPERM);
    FAILS(mknod("other", S_IFCHR | 0666, makedev(1, 3)), EPERM);
}

// /dev --------------------------------------------------------------------------------------------

CASE(devices) {
    int null = open("/dev/null", O_RDWR | O_CREAT | O_TRUNC, 0666);
    EQUAL(write(null, large, sizeof large), sizeof large);
    EQUAL(read(null, large, 1), 0);
    EQUAL(lseek(null, 5, SEEK_SET), 0);
    struct stat status;
    SUCCEEDS(stat("/dev/null", &status));
    CHECK(S_ISCHR(status.st_mode) && status.st_rdev == makedev(1, 3));
    EQUAL(status_of_file(null).st_ino, status.st_ino);
    CHECK(!isatty(null));
    SUCCEEDS(access("/dev/null", R_OK | W_OK));
    FAILS(open("/dev/null/", O_RDONLY), ENOTDIR);
    FAILS(open("/dev/null", O_RDONLY | O_DIRECTORY), ENOTDIR);
    FAILS(write(open("/dev/null", O_RDONLY), "x", 1), EBADF);
    FAILS(write(open("/dev/full", O_WRONLY), "x", 1), ENOSPC);

    static const unsigned char zeros[64];
    const char *sources[] = {"/dev/random", "/dev/zero", "/dev/urandom", "/dev/full"};
    for (size_t i = 0; i < COUNT(sources); i++) {
        int source = open(sources[i], O_RDONLY);
        EQUAL(pread(source, large, sizeof large, 7), sizeof large);
        EQUAL(memcmp(large + sizeof large - sizeof zeros, zeros, sizeof zeros) == 0, i % 2);
        FAILS(read(source, (void *)1, 1), EFAULT);
    }
    char *page = mmap(NULL, 1, RW, MAP_PRIVATE, open("/dev/zero", O_RDWR), 0);
    CHECK(page != MAP_FAILED && page[0] == 0);
}

CASE(descriptor_paths) {
    Pipe ends = new_pipe();
    SUCCEEDS(dup2(ends.reader, 0));
    SUCCEEDS(dup2(ends.writer, 40));
    send_byte(open("/dev/fd/40", O_WRONLY | O_CREAT | O_TRUNC, 0666));
    await_byte(open("/dev/stdin", O_RDONLY));
    struct stat status;
    SUCCEEDS(stat("/dev/./fd//40", &status));
    CHECK(S_ISFIFO(status.st_mode) && status.st_ino == status_of_file(40).st_ino);
    SUCCEEDS(access("/dev/fd/40", W_OK));
    const char *missing[] = {"/dev/fd/41", "/dev/fd/040", "/dev/fd/-1", "/dev/fd/4294967336"};
    EACH(path, missing)
        FAILS(open(*path, O_WRONLY), ENOENT);
}

static bool lists(const char *path, const char *name) {
    DIR *directory = opendir(path);
    CHECK(directory);
    struct dirent *entry;
    while ((entry = readdir(directory)) && strcmp(entry->d_name, name) != 0)
        continue;
    closedir(directory);
    return entry;
}

CASE(listing_of_dev) {
    const char *names[] = {"null", "zero", "full", "random", "urandom", "tty", "stdout", "fd"};
    EACH(name, names)
        CHECK(lists("/dev", *name));
    SUCCEEDS(dup2(1, 50));
    CHECK(lists("/dev/fd", "50") && !lists("/dev/fd", "49"));
}

// /proc -------------------------------------------------------------------------------------------

static char *text_of(pid_t process, const char *name) {
    static char text[8192];
    char path[64];
    snprintf(path, sizeof path, "/proc/%d/%s", process, name);
    memset(text, 0, sizeof text);
    int file = open(path, O_RDONLY);
    EQUAL(read(file, text, 1), 1);
    SUCCEEDS(read(file, text + 1, sizeof text - 2));
    SUCCEEDS(close(file));
    return text;
}

static char state_of(pid_t child) {
    char *text = text_of(child, "stat"), state = strrchr(text, ')')[2], expected[64];
    int length = snprintf(expected, sizeof expected, "%d (files) %c %d %d ", child, state, getpid(),
                          getpgrp());
    CHECK(strncmp(text, expected, length) == 0);
    int fields = 1;
    for (; *text; text++)
        fields += *text == ' ';
    EQUAL(fields, 52);
    return state;
}

CASE(processes_in_proc) {
    pid_t child = FORK(pause());
    char name[16], target[16] = "";
    snprintf(name, sizeof name, "%d", child);
    CHECK(lists("/proc", name) && lists("/proc", "self") && lists("/proc/self", "stat"));
    while (state_of(child) != 'S')
        nap();
    SUCCEEDS(kill(child, SIGSTOP));
    EQUAL(waitpid(child, NULL, WUNTRACED), child);
    EQUAL(state_of(child), 'T');
    CHECK(strcmp(text_of(child, "comm"), "files\n") == 0);
    CHECK(strcmp(text_of(child, "cmdline") + strlen(command_line[0]) + 1, command_line[1]) == 0);
    SUCCEEDS(kill(child, SIGKILL));
    SUCCEEDS(waitid(P_PID, child, &(siginfo_t){0}, WEXITED | WNOWAIT));
    CHECK(strstr(text_of(child, "status"), "\nState:\tZ"));
    reap(child);
    CHECK(!lists("/proc", name));

    handle(SIGUSR1, do_nothing, 0);
    CHECK(strstr(text_of(getpid(), "status"), "\nSigCgt:\t0000000000000200\n"));
    SUCCEEDS(readlink("/proc/self", target, sizeof target));
    EQUAL(strtol(target, NULL, 10), getpid());
    FAILS(open("/proc/self", O_RDONLY | O_NOFOLLOW), ELOOP);
    FAILS(open("/proc/self/stat/x", O_RDONLY), ENOTDIR);
    FAILS(execl("/proc/self/stat", "stat", NULL), EACCES);

    Pipe ends = new_pipe();
    SUCCEEDS(dup2(ends.writer, 40));
    CHECK(lists("/proc/self/fd", "40") && !lists("/proc/self/fd", "41"));
    send_byte(open("/proc/self/../self/fd/40", O_WRONLY));
    await_byte(ends.reader);
}

ROLE(through_a_link) {
    char target[4096] = "";
    SUCCEEDS(readlink("/proc/self/exe", target, sizeof target));
    CHECK(strcmp(target, realpath("alias", NULL)) == 0);
    CHECK(strcmp(text_of(getpid(), "comm"), "alias\n") == 0);
    CHECK(strcmp(realpath("/proc/self/exe", NULL), target) == 0);
}

CASE(path_of_the_program) {
    SUCCEEDS(symlink(command_line[0], "alias"));
    SUCCEEDS(execl("alias", "other", "through_a_link", NULL));
}

SANDBOX_CASE(nothing_else_in_proc) {
    const char *paths[] = {
        "/proc/self/mem",        "/proc/self/maps", "/proc/1/root/etc", "/proc/self/environ",
        "/proc/thread-self/mem", "/proc/2/stat",    "/proc/0",          "/proc/self/task/1/mem",
        "/proc/sys/kernel"};
    EACH(path, paths)
        CHECK(open(*path, O_RDONLY) == -1 && (errno == ENOENT || errno == EACCES));
    FAILS(open("/proc/self/comm", O_WRONLY), EROFS);
    FAILS(truncate("/proc/self/comm", 0), EROFS);
    IN_CHILD(FAILS(open("/proc/1/fd/0", O_RDONLY), ENOENT));
}

ROLE(granted_proc) {
    CHECK(S_ISREG(status_of_file(open("/proc/1", O_RDONLY)).st_mode) && !lists("/proc", "self"));
}

// Streams -----------------------------------------------------------------------------------------

ROLE(failing_probes) {
    FAILS(open("/dev/fd/9", O_WRONLY | O_CREAT, 0666), ENOENT);
    FAILS(unlink("/dev/null"), EROFS);
    FAILS(chmod("/dev/null", 0), EPERM);
    exit(1);
}

// Standard input is a log, and standard output appends to it.
ROLE(misuse_streams) {
    FAILS(open("/dev/stdin", O_RDWR), EACCES);
    FAILS(open("/dev/fd/0", O_WRONLY), EACCES);
    FAILS(access("/dev/stdin", W_OK), EACCES);
    FAILS(open("/dev/stdout", O_RDONLY), EACCES);
    FAILS(truncate("/dev/stdout", 0), EINVAL);
    FAILS(chmod("/dev/stdout", 0777), EPERM);
    FAILS(fallocate(1, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, 4), EOPNOTSUPP);
    FAILS(fcntl(1, F_SETFL, O_NONBLOCK), EPERM);
    FAILS(execl("/dev/stdin", "stdin", NULL), EACCES);
    EQUAL(write(open("/dev/stdout", O_WRONLY | O_TRUNC), "added\n", 6), 6);
}

// Standard input is both ends of a FIFO.
ROLE(nonblocking_stream) {
    SUCCEEDS(ioctl(0, FIONBIO, &(int){1}));
    CHECK(fcntl(0, F_GETFL) & O_NONBLOCK);
    FAILS(read(0, large, 1), EAGAIN);
    long count = write(0, large, sizeof large);
    CHECK(count > 0 && count < (long)sizeof large);
    FAILS(write(0, large, sizeof large), EAGAIN);
    EQUAL(read(0, large, sizeof large), count);
}

// Other calls -------------------------------------------------------------------------------------

CASE(storage) {
    SUCCEEDS(mknod("plain", S_IFREG | 0600, 0));
    FAILS(mkfifo("plain", 0600), EEXIST);
    int file = open("plain", O_RDWR);
    SUCCEEDS(fallocate(file, 0, 0, 5000));
    EQUAL(status_of_file(file).st_size, 5000);
    FAILS(fallocate(open("plain", O_RDONLY), 0, 0, 1), EBADF);
    EQUAL(posix_fadvise(file, 0, 0, POSIX_FADV_SEQUENTIAL), 0);
    EQUAL(posix_fadvise(new_pipe().reader, 0, 0, POSIX_FADV_SEQUENTIAL), ESPIPE);
    FAILS(syncfs(99), EBADF);
    struct statvfs by_path, by_file;
    SUCCEEDS(statvfs("plain", &by_path));
    SUCCEEDS(fstatvfs(file, &by_file));
    CHECK(by_path.f_blocks == by_file.f_blocks && !(by_path.f_flag & ST_RDONLY));
    SUCCEEDS(symlink("nowhere", "dangling"));
    SUCCEEDS(faccessat(AT_FDCWD, "dangling", F_OK, AT_SYMLINK_NOFOLLOW | AT_EACCESS));
}

CASE(closing_ranges) {
    enum { CLOSE_ON_EXEC = 4 };
    for (int number = 20; number < 24; number++)
        SUCCEEDS(dup2(1, number));
    SUCCEEDS(syscall(SYS_close_range, 22, ~0U, 0));
    SUCCEEDS(syscall(SYS_close_range, 21, 22, CLOSE_ON_EXEC));
    FAILS(syscall(SYS_close_range, 21, 20, 0), EINVAL);
    EQUAL(fcntl(20, F_GETFD), 0);
    EQUAL(fcntl(21, F_GETFD), FD_CLOEXEC);
    FAILS(fcntl(22, F_GETFD), EBADF);
    SUCCEEDS(ioctl(20, FIOCLEX));
    EQUAL(fcntl(20, F_GETFD), FD_CLOEXEC);
}
