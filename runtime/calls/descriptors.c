#include <asm/termbits.h>
#include <sys/file.h>
#include <sys/ioctl.h>

#include "calls/calls.h"
#include "files/locks.h"

DEFINE_CALL(close) {
    return descriptors_close(&sandbox->descriptors, arg[0].integer);
}

static long duplicate(struct descriptor_table *table, struct open_file *file, int lowest,
                      bool close_on_exec) {
    if (lowest < 0 || lowest >= table->limit)
        return -EINVAL;
    int number = descriptors_find_free(table, lowest);
    if (number >= 0)
        descriptors_install(table, number, file, close_on_exec);
    return number;
}

DEFINE_CALL(dup) {
    struct open_file *file = descriptors_get(&sandbox->descriptors, arg[0].integer);
    return file ? duplicate(&sandbox->descriptors, file, 0, false) : -EBADF;
}

DEFINE_CALL(dup3) {
    int number = arg[1].integer, flags = arg[2].integer;
    if (number == arg[0].integer || (flags & ~O_CLOEXEC))
        return -EINVAL;
    struct open_file *file = descriptors_get(&sandbox->descriptors, arg[0].integer);
    int error = file ? descriptors_make_room(&sandbox->descriptors, number) : -EBADF;
    if (error)
        return error;
    descriptors_install(&sandbox->descriptors, number, file, flags & O_CLOEXEC);
    return number;
}

static long get_status_flags(const struct open_file *file) {
    if (file->kind == FILE_VIRTUAL)
        return O_RDONLY | O_DIRECTORY;
    if (file->kind == FILE_BUFFER)
        return file->access_mode;
    long flags = host_result(fcntl(file->host, F_GETFL));
    return flags < 0 ? flags : flags & ~O_NOFOLLOW; // that one was the runtime's
}

static long set_status_flags(const struct open_file *file, int wanted) {
    enum { SETTABLE = O_APPEND | O_NONBLOCK };
    long current = get_status_flags(file);
    if (current < 0 || ((current ^ wanted) & SETTABLE) == 0)
        return current < 0 ? current : 0;
    // A stream's flags are shared with the host. Without O_APPEND, a guest could rewrite a log.
    if (file->kind != FILE_GRANTED)
        return -EPERM;
    return host_result(fcntl(file->host, F_SETFL, (current & ~SETTABLE) | (wanted & SETTABLE)));
}

static long lock_records(lfi_sandbox *sandbox, struct open_file *file, int command,
                         lfi_ptr address) {
    if (file->kind != FILE_GRANTED)
        return -ENOLCK;
    struct flock lock;
    int error = guest_read(sandbox, &lock, address, sizeof lock);
    if (!error)
        error = locks_apply(&sandbox->descriptors, file, command, &lock);
    return error || command != F_GETLK ? error : guest_write(sandbox, address, &lock, sizeof lock);
}

DEFINE_CALL(fcntl) {
    struct descriptor_table *table = &sandbox->descriptors;
    int number = arg[0].integer, command = arg[1].integer;
    struct open_file *file = descriptors_get(table, number);
    if (!file)
        return -EBADF;
    switch (command) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
        return duplicate(table, file, arg[2].integer, command == F_DUPFD_CLOEXEC);
    case F_GETFD:
        return table->entries[number].close_on_exec ? FD_CLOEXEC : 0;
    case F_SETFD:
        table->entries[number].close_on_exec = arg[2].integer & FD_CLOEXEC;
        return 0;
    case F_GETFL:
        return get_status_flags(file);
    case F_SETFL:
        return set_status_flags(file, arg[2].integer);
    case F_GETLK:
    case F_SETLK:
    case F_SETLKW:
        return lock_records(sandbox, file, command, arg[2].pointer);
    default:
        return -EINVAL;
    }
}

DEFINE_CALL(flock) {
    const struct open_file *file = descriptors_get(&sandbox->descriptors, arg[0].integer);
    if (!file || file->kind != FILE_GRANTED)
        return file ? -ENOLCK : -EBADF;
    return host_result(flock(file->host, arg[1].integer));
}

// Only requests that change nothing. Others can type into the user's shell (TIOCSTI), or alter a
// file through a read-only descriptor.
static size_t size_of_reply(unsigned request) {
    switch (request) {
    case TCGETS:
        return sizeof(struct termios);
    case TIOCGWINSZ:
        return sizeof(struct winsize);
    case FIONREAD:
        return sizeof(int);
    default:
        return 0;
    }
}

DEFINE_CALL(ioctl) {
    const struct open_file *file = descriptors_get(&sandbox->descriptors, arg[0].integer);
    if (!file)
        return -EBADF;
    unsigned request = arg[1].word;
    size_t size = size_of_reply(request);
    if (size == 0 || file->host < 0)
        return -ENOTTY;
    void *reply = guest_range_to_fill(sandbox, arg[2].pointer, size);
    return reply ? host_result(ioctl(file->host, request, reply)) : -EFAULT;
}
