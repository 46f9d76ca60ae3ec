// The runtime calls that have no test of their own, and bad pointers and numbers.
#include "../check.h"

#include <signal.h>
#include <sys/auxv.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/uio.h>
#include <time.h>

static void bad_pointers(void) {
    long page = sysconf(_SC_PAGESIZE);
    char *good = mmap(NULL, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *hole = good + page;
    SUCCEEDS(munmap(hole, page));
    memset(good, 'a', page);
    int file = open("file", O_RDWR | O_CREAT, 0666);
    SUCCEEDS(write(file, good, 100));

    char *bad[] = {NULL, hole, good + (1L << 32), (char *)0xffffffff, (char *)-8};
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        FAILS(pread(file, bad[i], 8, 0), EFAULT);
        FAILS(write(file, bad[i], 8), EFAULT);
        FAILS(writev(file, (struct iovec *)bad[i], 1), EFAULT);
        FAILS(writev(file, &(struct iovec){bad[i], 8}, 1), EFAULT);
        FAILS(open(bad[i], O_RDONLY), EFAULT);
        FAILS(syscall(SYS_fstat, file, bad[i]), EFAULT);
        FAILS(syscall(SYS_getcwd, bad[i], 4096), EFAULT);
        FAILS(syscall(SYS_clock_gettime, CLOCK_REALTIME, bad[i]), EFAULT);
        FAILS(syscall(SYS_nanosleep, bad[i], NULL), EFAULT);
        FAILS(getrandom(bad[i], 8, 0), EFAULT);
        FAILS(fcntl(file, F_SETLK, bad[i]), EFAULT);
    }
    FAILS(write(file, good, -1), EFAULT);
    FAILS(syscall(SYS_fstat, file, hole - 8), EFAULT);
    FAILS(syscall(SYS_fstat, file, bad_pointers), EFAULT);
    FAILS(pread(file, (void *)bad_pointers, 8, 0), EFAULT);
    memset(good, 'a', page);
    FAILS(open(hole - 3, O_RDONLY), EFAULT);
    FAILS(open(hole - 4096, O_RDONLY), ENAMETOOLONG);
    memcpy(hole - 5, "file", 5);
    SUCCEEDS(open(hole - 5, O_RDONLY));
}

static void not_served(void) {
    long numbers[] = {SYS_ptrace,
                      SYS_unshare,
                      SYS_process_vm_readv,
                      SYS_userfaultfd,
                      SYS_io_uring_setup,
                      SYS_shmat,
                      SYS_brk,
                      100000,
                      SYS_getpid | 1L << 32,
                      -1};
    for (size_t i = 0; i < sizeof numbers / sizeof *numbers; i++)
        FAILS(syscall(numbers[i], 0, 0, 0, 0, 0, 0), ENOSYS);
}

static void signals(void) {
    sigset_t set;
    sigemptyset(&set);
    sigaddset(&set, SIGUSR1);
    SUCCEEDS(sigprocmask(SIG_BLOCK, &set, NULL));
    SUCCEEDS(raise(SIGUSR1));
    CHECK(signal(SIGUSR1, SIG_IGN) == SIG_DFL && signal(SIGUSR1, SIG_DFL) == SIG_IGN);
    SUCCEEDS(sigprocmask(SIG_UNBLOCK, &set, NULL));
    SUCCEEDS(raise(SIGCHLD));
}

static void pipes(void) {
    int ends[2], lowest = dup(0);
    SUCCEEDS(close(lowest));
    FAILS(pipe(NULL), EFAULT);
    FAILS(pipe2(ends, O_DIRECT), EINVAL);
    CHECK(pipe2(ends, O_NONBLOCK | O_CLOEXEC) == 0 && ends[0] == lowest);
    CHECK(fcntl(ends[1], F_GETFD) == FD_CLOEXEC);
    FAILS(fchmod(ends[0], 0777), EPERM);
    FAILS(openat(ends[0], "file", O_RDONLY), ENOTDIR);

    static char text[MIB] = "sent", received[MIB];
    FAILS(read(ends[0], received, 1), EAGAIN);
    ssize_t held = write(ends[1], text, MIB);
    CHECK(held >= 4096 && held < MIB && close(ends[1]) == 0);
    CHECK(read(ends[0], received, MIB) == held && strcmp(received, "sent") == 0);
    CHECK(read(ends[0], received, 1) == 0 && close(ends[0]) == 0);

    // With room for one end only, neither is kept.
    int last = -1;
    for (int next; (next = dup(0)) >= 0;)
        last = next;
    SUCCEEDS(close(last));
    FAILS(pipe(ends), EMFILE);
    CHECK(dup(0) == last);
    while (last >= lowest)
        close(last--);
}

static void descriptors(void) {
    int file = open("file", O_RDONLY | O_CLOEXEC), copy = dup2(file, 100);
    CHECK(copy == 100 && fcntl(file, F_GETFD) == FD_CLOEXEC && fcntl(copy, F_GETFD) == 0);
    CHECK(lseek(file, 7, SEEK_SET) == 7 && close(file) == 0 && lseek(copy, 0, SEEK_CUR) == 7);
    FAILS(close(file), EBADF);

    struct rlimit limit;
    SUCCEEDS(getrlimit(RLIMIT_NOFILE, &limit));
    FAILS(dup2(copy, (int)limit.rlim_cur), EBADF);
    int last = 0;
    for (int next; (next = dup(copy)) >= 0;)
        last = next;
    CHECK(errno == EMFILE && last + 1 == (int)limit.rlim_cur);
    FAILS(open("never", O_WRONLY | O_CREAT, 0666), EMFILE);
    FAILS(access("never", F_OK), ENOENT);
}

// As POSIX has it, the guest's own locks never conflict, whichever descriptor took them.
static void locks(void) {
    int first = open("file", O_RDWR), second = open("file", O_RDWR);
    struct flock lock = {.l_type = F_WRLCK};
    SUCCEEDS(fcntl(first, F_SETLK, &lock));
    SUCCEEDS(fcntl(second, F_SETLK, &lock));
    CHECK(fcntl(second, F_GETLK, &lock) == 0 && lock.l_type == F_UNLCK);
    FAILS(fcntl(open("file", O_RDONLY), F_SETLK, &(struct flock){.l_type = F_WRLCK}), EBADF);
}

static long nanoseconds(clockid_t clock) {
    struct timespec now;
    SUCCEEDS(clock_gettime(clock, &now));
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void time_and_chance(void) {
    long start = nanoseconds(CLOCK_MONOTONIC);
    SUCCEEDS(usleep(5000));
    CHECK(nanoseconds(CLOCK_MONOTONIC) - start >= 5000000);
    struct stat status;
    CHECK(stat("file", &status) == 0 && labs(time(NULL) - status.st_mtime) < 3600);
    CHECK(nanoseconds(CLOCK_PROCESS_CPUTIME_ID) > 0);
    FAILS(clock_gettime(-22, &(struct timespec){0}), EINVAL); // the host's process 2
    FAILS(nanosleep(&(struct timespec){0, 1000000000}, NULL), EINVAL);

    char random[16] = {0}, zeros[16] = {0};
    CHECK(getrandom(random, sizeof random, 0) == sizeof random && memcmp(random, zeros, 16) != 0);
    CHECK(memcmp((void *)getauxval(AT_RANDOM), zeros, 16) != 0);
}

static void metadata(void) {
    int file = open("file", O_RDWR);
    struct stat status;
    SUCCEEDS(fchmod(file, 0604));
    SUCCEEDS(fchown(file, geteuid(), -1));
    SUCCEEDS(ftruncate(file, 3));
    SUCCEEDS(futimens(file, (struct timespec[]){{1, 0}, {2, 0}}));
    SUCCEEDS(fsync(file));
    SUCCEEDS(stat("file", &status));
    CHECK(status.st_mode == (S_IFREG | 0604) && status.st_size == 3 && status.st_mtime == 2);
    CHECK(umask(077) == 002 && mkdir("private", 0777) == 0);
    CHECK(stat("private", &status) == 0 && (status.st_mode & 0777) == 0700);
    CHECK(!isatty(file));
}

int main(void) {
    static _Thread_local volatile int initialised = 7; // found through AT_PHDR
    CHECK(initialised == 7);
    long memory = sysconf(_SC_PHYS_PAGES), page = sysconf(_SC_PAGESIZE);
    CHECK(memory == 256 * MIB / page && sysconf(_SC_AVPHYS_PAGES) < memory);
    bad_pointers();
    not_served();
    signals();
    pipes();
    locks();
    time_and_chance();
    metadata();
    descriptors();
    return 0;
}
