// Pipes, eventfd and timerfd.
#include "unix.h"

#include <limits.h>
#include <poll.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/sysinfo.h>
#include <sys/timerfd.h>
#include <sys/uio.h>

enum { CAPACITY = 64 << 10 };
static char buffer[4 * MIB];
static void *volatile unmapped = (void *)16;

static Pipe nonblocking_pipe(void) {
    int ends[2];
    SUCCEEDS(pipe2(ends, O_NONBLOCK));
    return (Pipe){ends[0], ends[1]};
}

static int unread(int descriptor) {
    int count = -1;
    SUCCEEDS(ioctl(descriptor, FIONREAD, &count));
    return count;
}

static char byte_at(long position) {
    return (char)(position % 251);
}

CASE(ends_and_flags) {
    int ends[2];
    FAILS(pipe2(ends, O_APPEND), EINVAL);
    SUCCEEDS(pipe2(ends, O_CLOEXEC | O_NONBLOCK));
    EQUAL(fcntl(ends[0], F_GETFL) & (O_ACCMODE | O_NONBLOCK), O_RDONLY | O_NONBLOCK);
    EQUAL(fcntl(ends[1], F_GETFL) & (O_ACCMODE | O_NONBLOCK), O_WRONLY | O_NONBLOCK);
    EQUAL(fcntl(ends[1], F_GETFD), FD_CLOEXEC);
    FAILS(write(ends[0], "x", 1), EBADF);
    FAILS(read(ends[1], buffer, 1), EBADF);
    FAILS(lseek(ends[0], 0, SEEK_CUR), ESPIPE);
    FAILS(pread(ends[0], buffer, 1, 0), ESPIPE);
    FAILS(read(ends[0], buffer, 1), EAGAIN);
    EQUAL(read(ends[0], buffer, 0), 0);
    CHECK(!isatty(ends[0]));

    FAILS(pipe(unmapped), EFAULT);
    EQUAL(dup(0), ends[1] + 1);
}

CASE(each_pipe_is_a_different_file) {
    Pipe first = new_pipe(), second = new_pipe();
    struct stat reader, writer, other;
    SUCCEEDS(fstat(first.reader, &reader));
    SUCCEEDS(fstat(first.writer, &writer));
    SUCCEEDS(fstat(second.reader, &other));
    EQUAL(reader.st_mode, S_IFIFO | 0600);
    EQUAL(reader.st_uid, geteuid());
    EQUAL(reader.st_ino, writer.st_ino);
    CHECK(reader.st_ino != other.st_ino);
}

CASE(input_ends_with_the_last_writer) {
    Pipe p = nonblocking_pipe();
    int copy = dup(p.writer);
    send_byte(p.writer);
    close(p.writer);
    await_byte(p.reader);
    FAILS(read(p.reader, buffer, 1), EAGAIN);
    send_byte(copy);
    close(copy);
    EQUAL(read(p.reader, buffer, 9), 1);
    EQUAL(read(p.reader, buffer, 9), 0);

    p = new_pipe();
    pid_t child = FORK(nap());
    close(p.writer);
    EQUAL(read(p.reader, buffer, 1), 0);
    EQUAL(reap(child), 0);
}

CASE(writing_with_no_reader) {
    Pipe p = new_pipe();
    close(p.reader);
    signal(SIGPIPE, SIG_DFL);
    ENDS_WITH(128 + SIGPIPE, send_byte(p.writer));
    EQUAL(write(p.writer, "", 0), 0);
    signal(SIGPIPE, SIG_IGN);
    FAILS(write(p.writer, "x", 1), EPIPE);

    p = new_pipe();
    pid_t child = FORK(await_byte(p.reader));
    close(p.reader);
    long count = write(p.writer, buffer, MIB);
    CHECK(count > 0 && count < MIB);
    EQUAL(reap(child), 0);
}

CASE(short_writes_are_whole_or_not_at_all) {
    if (PAGE != PIPE_BUF)
        skip_case("Linux's pipes hold 16 pages");
    Pipe p = nonblocking_pipe();
    EQUAL(write(p.writer, buffer, MIB), CAPACITY);
    FAILS(write(p.writer, buffer, 1), EAGAIN);
    EQUAL(read(p.reader, buffer, PIPE_BUF), PIPE_BUF);
    EQUAL(write(p.writer, buffer, 100), 100);
    FAILS(write(p.writer, buffer, PIPE_BUF), EAGAIN);
    EQUAL(unread(p.reader), CAPACITY - PIPE_BUF + 100);
}

CASE(writers_do_not_interleave) {
    enum { WRITERS = 4, RECORDS = 200, SIZE = 3001 };
    Pipe p = new_pipe();
    pid_t children[WRITERS];
    for (int i = 0; i < WRITERS; i++)
        children[i] = FORK({
            memset(buffer, 'a' + i, SIZE);
            struct iovec halves[] = {{buffer, 1000}, {buffer, SIZE - 1000}};
            for (int record = 0; record < RECORDS; record++)
                EQUAL(writev(p.writer, halves, 2), SIZE);
        });
    close(p.writer);
    long total = 0;
    for (long count; (count = read(p.reader, buffer + total, 777)) > 0;)
        total += count;
    EQUAL(total, WRITERS * RECORDS * SIZE);
    for (long i = 0; i < total; i += SIZE)
        EQUAL(memcmp(buffer + i, buffer + i + 1, SIZE - 1), 0);
    EACH(child, children)
        EQUAL(reap(*child), 0);
}

// Up to three ranges, some of them empty, that follow each other from `start`.
static long random_ranges(uint64_t *state, char *start, struct iovec ranges[3], int *count) {
    static const long scales[] = {1, 3, 200, 5000, 100000};
    long total = 0;
    *count = 1 + (int)random_below(state, 3);
    for (int i = 0; i < *count; i++) {
        ranges[i] = (struct iovec){start + total, random_below(state, PICK(state, scales))};
        total += (long)ranges[i].iov_len;
    }
    return total;
}

CASE(bytes_keep_their_order_as_the_buffer_grows_and_wraps) {
    uint64_t state = setting("SEED", 1);
    for (long i = 0; i < MIB; i++)
        buffer[i] = byte_at(i);
    for (int round = 0; round < 50; round++) {
        Pipe p = nonblocking_pipe();
        for (long step = 0, sent = 0, received = 0; step < 100; step++) {
            struct iovec ranges[3];
            int count;
            if (random_below(&state, 2)) {
                random_ranges(&state, buffer + sent % 251, ranges, &count);
                long size = writev(p.writer, ranges, count);
                CHECK(size >= 0 || errno == EAGAIN);
                sent += size < 0 ? 0 : size;
            } else if (received < sent) {
                long room = random_ranges(&state, buffer + MIB, ranges, &count);
                long size = readv(p.reader, ranges, count);
                EQUAL(size, room < sent - received ? room : sent - received);
                EQUAL(memcmp(buffer + MIB, buffer + received % 251, size), 0);
                received += size;
            }
            EQUAL(unread(p.reader), sent - received);
        }
        close(p.reader);
        close(p.writer);
    }
}

CASE(a_long_write_completes_despite_ignored_signals) {
    Pipe p = new_pipe();
    pid_t child = FORK({
        close(p.writer);
        long total = 0;
        for (long count; (count = read(p.reader, buffer, 50000)) > 0; total += count) {
            SUCCEEDS(kill(getppid(), SIGWINCH));
            for (long i = 0; i < count; i++)
                CHECK(buffer[i] == byte_at(total + i));
        }
        EQUAL(total, MIB);
    });
    for (long i = 0; i < MIB; i++)
        buffer[i] = byte_at(i);
    struct iovec parts[] = {{buffer, 70000}, {buffer, 0}, {buffer + 70000, MIB - 70000}};
    EQUAL(writev(p.writer, parts, 3), MIB);
    close(p.writer);
    EQUAL(reap(child), 0);
}

CASE(a_handler_cuts_a_wait_short) {
    Pipe p = new_pipe();
    handle(SIGALRM, do_nothing, 0);
    tick_every(1000);
    FAILS(read(p.reader, buffer, 1), EINTR);
    handle(SIGALRM, do_nothing, SA_RESTART);
    EQUAL(write(p.writer, buffer, sizeof buffer), fcntl(p.writer, F_GETPIPE_SZ));
    handle(SIGALRM, do_nothing, 0);
    FAILS(write(p.writer, buffer, 1), EINTR);
}

CASE(a_bad_pointer_loses_nothing) {
    Pipe p = nonblocking_pipe();
    FAILS(write(p.writer, unmapped, 1), EFAULT);
    EQUAL(write(p.writer, "abc", 3), 3);
    FAILS(write(p.writer, unmapped, 1), EFAULT);
    void *constant = mmap(NULL, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    FAILS(read(p.reader, constant, 3), EFAULT);
    FAILS(readv(p.reader, (struct iovec[]){{buffer, 1}, {constant, 2}}, 2), EFAULT);
    EQUAL(read(p.reader, buffer, 9), 3);
    EQUAL(memcmp(buffer, "abc", 3), 0);
}

CASE(resizing) {
    Pipe p = new_pipe();
    EQUAL(fcntl(p.reader, F_SETPIPE_SZ, 1), PAGE);
    pid_t child = FORK(EQUAL(write(p.writer, buffer, 3 * PAGE), 3 * PAGE));
    nap();
    EQUAL(fcntl(p.reader, F_SETPIPE_SZ, 3 * PAGE), 4 * PAGE);
    EQUAL(reap(child), 0);
    FAILS(fcntl(p.writer, F_SETPIPE_SZ, PAGE), EBUSY);
    FAILS(fcntl(p.writer, F_SETPIPE_SZ, -1), EINVAL);
    EQUAL(fcntl(p.writer, F_GETPIPE_SZ), 4 * PAGE);
    if (IS_SANDBOXED)
        FAILS(fcntl(p.writer, F_SETPIPE_SZ, MIB + 1), EPERM);
}

// Returns how many fitted.
static int fill_pipes_and_close_them(void) {
    Pipe pipes[400];
    for (int count = 0; count < (int)COUNT(pipes); count++) {
        pipes[count] = nonblocking_pipe();
        EQUAL(fcntl(pipes[count].writer, F_SETPIPE_SZ, MIB), MIB);
        if (write(pipes[count].writer, buffer, MIB) == MIB)
            continue;
        EQUAL(errno, ENOMEM);
        for (int i = 0; i <= count; i++) {
            close(pipes[i].reader);
            close(pipes[i].writer);
        }
        return count;
    }
    return 0;
}

ROLE(buffers_count_against_the_memory_limit) {
    int count = fill_pipes_and_close_them();
    CHECK(count > 0);
    EQUAL(fill_pipes_and_close_them(), count);
}

static long memory_left(void) {
    struct sysinfo info;
    SUCCEEDS(sysinfo(&info));
    return (long)info.freeram;
}

ROLE(files_and_tables_count_against_the_memory_limit) {
    long before = memory_left();
    int pair[2];
    SUCCEEDS(socketpair(AF_UNIX, SOCK_STREAM, 0, pair));
    Pipe p = new_pipe();
    int files[] = {pair[0],
                   pair[1],
                   p.reader,
                   p.writer,
                   eventfd(0, 0),
                   epoll_create1(0),
                   open("/dev/null", O_RDONLY),
                   open("/", O_RDONLY)};
    EACH(file, files) {
        long left = memory_left();
        SUCCEEDS(close(*file));
        CHECK(memory_left() > left);
    }
    EQUAL(memory_left(), before);

    long size = before / PAGE * PAGE;
    void *rest = mmap(NULL, size, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(rest != MAP_FAILED);
    while (eventfd(0, 0) >= 0)
        continue;
    EQUAL(errno, ENOMEM);
    FAILS(dup2(0, 1000), ENOMEM);
    SUCCEEDS(munmap(rest, size));
    SUCCEEDS(dup2(0, 1000));
}

static uint64_t take_count(int descriptor) {
    uint64_t count;
    EQUAL(read(descriptor, &count, sizeof count), sizeof count);
    return count;
}

CASE(an_eventfd_counts) {
    FAILS(eventfd(0, O_APPEND), EINVAL);
    int counter = eventfd(2, EFD_NONBLOCK);
    SUCCEEDS(eventfd_write(counter, 3));
    FAILS(read(counter, buffer, 7), EINVAL);
    EQUAL(take_count(counter), 5);
    FAILS(read(counter, buffer, 8), EAGAIN);
    FAILS(eventfd_write(counter, UINT64_MAX), EINVAL);
    SUCCEEDS(eventfd_write(counter, UINT64_MAX - 1));
    FAILS(eventfd_write(counter, 1), EAGAIN);
    struct pollfd entry = {counter, POLLIN | POLLOUT, 0};
    EQUAL(poll(&entry, 1, 0), 1);
    EQUAL(entry.revents, POLLIN);
}

CASE(an_eventfd_blocks_both_ways) {
    int semaphore = eventfd(0, EFD_SEMAPHORE);
    pid_t child = FORK({
        nap();
        SUCCEEDS(eventfd_write(semaphore, UINT64_MAX - 1));
        SUCCEEDS(eventfd_write(semaphore, 2));
    });
    EQUAL(take_count(semaphore), 1);
    nap();
    EQUAL(take_count(semaphore), 1);
    EQUAL(reap(child), 0);
}

CASE(a_timerfd_expires) {
    FAILS(timerfd_create(CLOCK_PROCESS_CPUTIME_ID, 0), EINVAL);
    if (IS_SANDBOXED)
        FAILS(timerfd_create(CLOCK_REALTIME_ALARM, 0), EPERM);
    int timer = timerfd_create(CLOCK_MONOTONIC, TFD_NONBLOCK);
    struct itimerspec distant = {{7, 0}, {9999, 0}}, soon = {{0, 0}, {0, MILLISECOND}}, found;
    FAILS(timerfd_settime(new_pipe().reader, 0, &soon, NULL), EINVAL);
    SUCCEEDS(timerfd_settime(timer, 0, &distant, NULL));
    FAILS(read(timer, buffer, 8), EAGAIN);
    SUCCEEDS(timerfd_gettime(timer, &found));
    CHECK(found.it_value.tv_sec > 0 && found.it_value.tv_sec < 9999);
    SUCCEEDS(fcntl(timer, F_SETFL, 0));
    SUCCEEDS(timerfd_settime(timer, 0, &soon, &found));
    EQUAL(found.it_interval.tv_sec, 7);
    EQUAL(take_count(timer), 1);
}
