// System calls that involve no other task.
#include "guest.h"

#include <fcntl.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

// The harness makes this file, of `parameter` bytes.
static const char PATH[] = "files/data";

static void get_pid(long count) {
    pid_t first = getpid();
    for (long i = 1; i < count; i++)
        CHECK(getpid() == first);
}

static void read_clock(long count) {
    int64_t last = 0;
    for (long i = 0; i < count; i++) {
        int64_t now = nanoseconds();
        CHECK(now >= last);
        last = now;
    }
}

static int file;
static _Alignas(PAGE) char block[PAGE];

static void open_file(void) {
    CHECK((file = open(PATH, O_RDWR)) >= 0);
}

// Goes through the file in order, and starts again at its end.
static void advance(void) {
    static long offset;
    offset += PAGE;
    if (offset == parameter)
        CHECK((offset = lseek(file, 0, SEEK_SET)) == 0);
}

static void read_file(long count) {
    for (long i = 0; i < count; i++, advance())
        CHECK(read(file, block, PAGE) == PAGE);
}

static void write_file(long count) {
    for (long i = 0; i < count; i++, advance())
        CHECK(write(file, block, PAGE) == PAGE);
}

static void open_and_close(long count) {
    for (long i = 0; i < count; i++) {
        open_file();
        CHECK(close(file) == 0);
    }
}

static void stat_file(long count) {
    for (long i = 0; i < count; i++) {
        struct stat status;
        CHECK(stat(PATH, &status) == 0 && status.st_size == parameter);
    }
}

static void map_and_unmap(long count) {
    for (long i = 0; i < count; i++) {
        volatile char *memory = map_memory(parameter, MAP_PRIVATE);
        memory[0] = 1;
        CHECK(munmap((void *)memory, parameter) == 0);
    }
}

static int epoll;

// The counters take the descriptors that follow `epoll`.
static void watch_counters(void) {
    CHECK((epoll = epoll_create1(0)) >= 0);
    for (int i = 1; i <= parameter; i++) {
        struct epoll_event event = {.events = EPOLLIN, .data.fd = epoll + i};
        CHECK(eventfd(0, 0) == event.data.fd);
        CHECK(epoll_ctl(epoll, EPOLL_CTL_ADD, event.data.fd, &event) == 0);
    }
}

static void find_ready_counter(long count) {
    for (long i = 0; i < count; i++) {
        int counter = epoll + 1 + (int)(i % parameter);
        struct epoll_event events[16];
        eventfd_t value;
        CHECK(eventfd_write(counter, 1) == 0);
        CHECK(epoll_wait(epoll, events, 16, -1) == 1 && events[0].data.fd == counter);
        CHECK(eventfd_read(counter, &value) == 0 && value == 1);
    }
}

const struct workload call_workloads[] = {
    {"getpid", .run = get_pid},
    {"clock", .run = read_clock},
    {"read", open_file, .run = read_file},
    {"write", open_file, .run = write_file},
    {"open", .run = open_and_close},
    {"stat", .run = stat_file},
    {"mmap", .run = map_and_unmap},
    {"epoll", watch_counters, .run = find_ready_counter},
    {0},
};
