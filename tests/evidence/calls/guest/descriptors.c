// Keeps track of descriptors, and moves bytes through them.
#include "fuzz.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/timerfd.h>
#include <termios.h>

#define THEME TRANSFERS

// ANY stands for closed.
static enum kind kinds[MAX_DESCRIPTORS] = {STREAM, STREAM, STREAM};

long opened(enum kind kind, long result) {
    if (result >= 0 && result < MAX_DESCRIPTORS)
        kinds[result] = kind;
    for (int i = 0; (result == -EMFILE || result == -ENFILE) && i < 8; i++) {
        long number = 3 + below(MAX_DESCRIPTORS - 3);
        PLAIN(close, opened(ANY, number));
    }
    return result;
}

void opened_pair(enum kind kind, long result, long ends) {
    for (int i = 0; i < 2; i++)
        opened(kind, result ? result : ((int *)(long)(uint32_t)ends)[i]);
}

static long creation_flags(void) {
    return SOME_OF(O_CLOEXEC) | (ONE_IN(4) ? 0 : O_NONBLOCK);
}

static void open_one(enum kind kind) {
    long ends = ROOM(int[2]);
    if (kind == REGULAR || kind == DIRECTORY)
        open_file(kind);
    else if (kind == PIPE)
        opened_pair(PIPE, TRY(pipe2, ends, creation_flags()), ends);
    else if (kind == EPOLL)
        opened(EPOLL, TRY(epoll_create1, SOME_OF(O_CLOEXEC)));
    else if (kind == TIMER)
        opened(TIMER, TRY(timerfd_create, clock_id(), creation_flags()));
    else if (kind == COUNTER)
        opened(COUNTER, TRY(eventfd2, below(3), creation_flags() | SOME_OF(EFD_SEMAPHORE)));
    else if (kind == STREAM)
        opened(STREAM, TRY(openat, AT_FDCWD, (long)"/dev/tty", O_RDWR));
    else
        open_socket(kind);
}

static long find(enum kind kind) {
    long chosen = -1, found = 0;
    for (long number = 0; number < MAX_DESCRIPTORS; number++)
        if (kinds[number] == kind && found < 5)
            chosen = ONE_IN(++found) ? number : chosen;
    return chosen;
}

long descriptor(enum kind kind) {
    if (ONE_IN(30))
        return below(MAX_DESCRIPTORS / 2);
    if (kind == ANY || ONE_IN(20))
        kind = ONE_IN(3) ? ONE_OF(REGULAR, PIPE, PAIR) : 1 + below(STREAM);
    if (find(kind) < 0 || ONE_IN(40))
        open_one(kind);
    return find(kind);
}

static void duplicated(long number, long result) {
    opened(number >= 0 && number < MAX_DESCRIPTORS ? kinds[number] : ANY, result);
}

STEP(duplicate, 6) {
    long number = descriptor(ANY), target = below(MAX_DESCRIPTORS + 2);
    duplicated(number, ONE_IN(3)   ? TRY(dup, number)
                       : ONE_IN(2) ? TRY(dup3, number, target, SOME_OF(O_CLOEXEC))
                                   : TRY(fcntl, number, ONE_OF(F_DUPFD, F_DUPFD_CLOEXEC), target));
}

STEP(close, 10) {
    TRY(close, opened(ANY, descriptor(ANY)));
}

STEP(close_range, 1) {
    long first = 3 + below(MAX_DESCRIPTORS), last = first + below(30), flags = SOME_OF(4);
    for (long number = first; !flags && number <= last; number++)
        opened(ANY, number);
    TRY(close_range, first, last, flags);
}

#define TRANSFER(name, weight, kind)                                                               \
    STEP(name, weight) {                                                                           \
        long size = length();                                                                      \
        WAIT(name, descriptor(kind), room(size), size, offset());                                  \
    }
#define TRANSFER_MANY(name, weight, kind)                                                          \
    STEP(name, weight) {                                                                           \
        long count, list = vectors(&count);                                                        \
        WAIT(name, descriptor(kind), list, count, offset());                                       \
    }
TRANSFER(read, 20, ANY)
TRANSFER(write, 25, ANY)
TRANSFER(pread64, 2, REGULAR)
TRANSFER(pwrite64, 2, REGULAR)
TRANSFER_MANY(readv, 8, ANY)
TRANSFER_MANY(writev, 8, ANY)
TRANSFER_MANY(preadv, 2, REGULAR)
TRANSFER_MANY(pwritev, 2, REGULAR)

// Enough in a row to fill a ring, wrap it and make it grow.
STEP(churn, 3) {
    long first = descriptor(ONE_OF(PIPE, PAIR));
    for (long i = below(16); i > 0; i--)
        ONE_IN(3) ? WAIT(read, first + below(3) - 1, ARENA, length())
                  : WAIT(write, first + below(2), ARENA, length());
}

WAITING_CALL(flock, 3, descriptor(REGULAR), ONE_OF(LOCK_SH, LOCK_EX, LOCK_UN) | SOME_OF(LOCK_NB))
CALL(lseek, 3, descriptor(ONE_OF(REGULAR, DIRECTORY, ANY)), MAYBE(offset()), below(5))
CALL(ftruncate, 3, descriptor(REGULAR), offset())
CALL(fallocate, 2, descriptor(REGULAR), SOME_OF(1, 2, 16), offset(), length())
CALL(fadvise64, 1, descriptor(ANY), offset(), length(), below(7))
CALL(fsync, 1, descriptor(ANY))
CALL(fdatasync, 1, descriptor(ANY))
CALL(fstat, 3, descriptor(ANY), ROOM(struct stat))
CALL(fstatfs, 1, descriptor(ANY), room(120))

// On a real disk this would wait for every other process's writes.
STEP(syncfs, 1) {
    TRY(syncfs, getenv("ISOLATED") ? descriptor(ANY) : descriptor(PIPE));
}

STEP(fcntl, 6) {
    long command = ONE_OF(F_GETFD, F_SETFD, F_GETFL, F_SETFL, F_GETPIPE_SZ, F_SETPIPE_SZ);
    long flags = SOME_OF(FD_CLOEXEC, O_APPEND, O_ASYNC) | creation_flags();
    TRY(fcntl, descriptor(command > F_SETFL ? PIPE : ANY), command,
        command == F_SETPIPE_SZ ? length() << below(6) : flags);
}

STEP(lock, 10) {
    WAIT(fcntl, descriptor(REGULAR),
         ONE_OF(F_GETLK, F_SETLK, F_SETLK, F_SETLKW, F_OFD_GETLK, F_OFD_SETLK, F_OFD_SETLKW),
         PLACE(struct flock, (short)below(3), (short)below(3), below(20), below(20), 0));
}

STEP(ioctl, 4) {
    TRY(ioctl, descriptor(ANY), ONE_OF(FIONREAD, FIONREAD, FIONBIO, FIOCLEX, FIONCLEX),
        PLACE(int, (int)below(4)));
}

STEP(terminal, 6) {
    long request = ONE_OF(TCGETS, TIOCGWINSZ, TIOCGPGRP, TIOCSPGRP, TIOCSPGRP, TIOCGSID, TIOCSCTTY,
                          TCSETS, TCSETSW, TCSETSF, TCFLSH, TCSBRK, TIOCSTI, TIOCSWINSZ);
    long argument = request == TCFLSH || request == TCSBRK ? below(3)
                    : request == TIOCSPGRP
                        ? PLACE(int, (int)process())
                        : PLACE(struct termios, .c_lflag = SOME_OF(TOSTOP, ECHO, ICANON));
    WAIT(ioctl, descriptor(STREAM), dares(10) ? TIOCNOTTY : request, argument);
}

#ifdef __x86_64__
STEP(older_descriptors, 3) {
    long ends = ROOM(int[2]), number = descriptor(ANY);
    if (ONE_IN(4))
        opened_pair(PIPE, TRY(pipe, ends), ends);
    else if (ONE_IN(3))
        opened(EPOLL, TRY(epoll_create, 1));
    else if (ONE_IN(2))
        opened(COUNTER, TRY(eventfd, below(3)));
    else
        duplicated(number, TRY(dup2, number, ONE_IN(4) ? number : below(MAX_DESCRIPTORS)));
}
#endif
