// Waiting for descriptors. Both poll and select are the host's ppoll, on translated numbers.
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/select.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "calls/calls.h"

enum { MAX_WATCHED = FD_SETSIZE, NEVER_OPEN = INT_MAX, SET_COUNT = 3, BITS_PER_WORD = 64 };
enum { ALWAYS_READABLE = -2, ALWAYS_WRITABLE = -3 }; // Linux skips negative numbers

// Linux answers POLLNVAL for a number that is not open. A buffer is always ready.
static int host_number(const lfi_sandbox *sandbox, int number) {
    const struct open_file *file = descriptors_get(&sandbox->descriptors, number);
    if (file && file->kind == FILE_BUFFER)
        return file->access_mode == O_RDONLY ? ALWAYS_READABLE : ALWAYS_WRITABLE;
    if (file && file->kind != FILE_VIRTUAL)
        return file->host;
    return number < 0 ? -1 : NEVER_OPEN;
}

static short events_of_buffer(const struct pollfd *entry) {
    if (entry->fd == ALWAYS_READABLE)
        return (short)(entry->events & (POLLIN | POLLRDNORM));
    return (short)(entry->fd == ALWAYS_WRITABLE ? entry->events & (POLLOUT | POLLWRNORM) : 0);
}

// The system call, unlike the C library's, counts `timeout` down. So no interruption prolongs it.
static long wait_on_host(const lfi_sandbox *sandbox, struct pollfd *entries, size_t count,
                         struct timespec *timeout) {
    struct timespec no_time = {0};
    long ready_buffers = 0, result;
    for (size_t i = 0; i < count; i++)
        ready_buffers += events_of_buffer(&entries[i]) != 0;
    do
        result = host_result(
            syscall(SYS_ppoll, entries, count, ready_buffers ? &no_time : timeout, NULL, 0));
    while (result == -EINTR && !sandbox_is_ending(sandbox));
    for (size_t i = 0; i < count; i++)
        entries[i].revents = (short)(entries[i].revents | events_of_buffer(&entries[i]));
    return result < 0 ? result : result + ready_buffers;
}

long poll_descriptors(lfi_sandbox *sandbox, const call_argument *arg, struct timespec *timeout) {
    struct pollfd entries[MAX_WATCHED], on_host[MAX_WATCHED];
    size_t count = (uint32_t)arg[1].word;
    if (count > MAX_WATCHED)
        return -EINVAL;
    if (guest_read(sandbox, entries, arg[0].pointer, count * sizeof *entries) != 0)
        return -EFAULT;
    for (size_t i = 0; i < count; i++)
        on_host[i] = (struct pollfd){host_number(sandbox, entries[i].fd), entries[i].events, 0};
    long ready = wait_on_host(sandbox, on_host, count, timeout);
    if (ready < 0)
        return ready;
    for (size_t i = 0; i < count; i++)
        entries[i].revents = on_host[i].revents;
    return guest_write(sandbox, arg[0].pointer, entries, count * sizeof *entries) ? -EFAULT : ready;
}

// The read, write and exception sets of select: what each asks for, and what else satisfies it.
static const struct {
    int event, also;
} meanings[SET_COUNT] = {{POLLIN, POLLHUP | POLLERR}, {POLLOUT, POLLERR}, {POLLPRI, 0}};

// Returns how many bits it set.
static long mark_ready(struct pollfd *entries, int count, fd_set sets[SET_COUNT]) {
    long ready = 0;
    for (int number = 0; number < count; number++) {
        struct pollfd *entry = &entries[number];
        if (entry->revents & POLLNVAL)
            return -EBADF;
        for (int set = 0; set < SET_COUNT; set++) {
            if ((entry->events & meanings[set].event) &&
                (entry->revents & (meanings[set].event | meanings[set].also))) {
                FD_SET(number, &sets[set]);
                ready++;
            }
        }
        if (entry->revents) // a hang-up that nobody asked about must not wake the next wait
            entry->fd = -1;
    }
    return ready;
}

long select_descriptors(lfi_sandbox *sandbox, const call_argument *arg, struct timespec *timeout) {
    int count = arg[0].integer;
    if (count < 0 || count > MAX_WATCHED)
        return -EINVAL;
    size_t size = align_up(count, BITS_PER_WORD) / CHAR_BIT;
    fd_set wanted[SET_COUNT] = {0}, found[SET_COUNT] = {0};
    for (int set = 0; set < SET_COUNT; set++)
        if (arg[1 + set].word && guest_read(sandbox, &wanted[set], arg[1 + set].pointer, size) != 0)
            return -EFAULT;

    struct pollfd entries[MAX_WATCHED];
    for (int number = 0; number < count; number++) {
        int events = 0;
        for (int set = 0; set < SET_COUNT; set++)
            events |= FD_ISSET(number, &wanted[set]) ? meanings[set].event : 0;
        entries[number] =
            (struct pollfd){events ? host_number(sandbox, number) : -1, (short)events, 0};
    }
    long ready = 0, woken = 0;
    while (ready == 0 && (woken = wait_on_host(sandbox, entries, count, timeout)) > 0)
        ready = mark_ready(entries, count, found);
    if (ready < 0 || woken < 0)
        return ready < 0 ? ready : woken;
    for (int set = 0; set < SET_COUNT; set++)
        if (guest_write_optional(sandbox, arg[1 + set].pointer, &found[set], size) != 0)
            return -EFAULT;
    return ready;
}

DEFINE_CALL(ppoll) {
    struct timespec timeout;
    if (arg[2].word && guest_read(sandbox, &timeout, arg[2].pointer, sizeof timeout) != 0)
        return -EFAULT;
    return poll_descriptors(sandbox, arg, arg[2].word ? &timeout : NULL);
}

DEFINE_CALL(pselect6) {
    struct timespec timeout;
    if (arg[4].word && guest_read(sandbox, &timeout, arg[4].pointer, sizeof timeout) != 0)
        return -EFAULT;
    return select_descriptors(sandbox, arg, arg[4].word ? &timeout : NULL);
}
