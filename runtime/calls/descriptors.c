// The descriptors themselves, and their files' flags and locks.
#include <asm/termbits.h>
#include <linux/close_range.h>
#include <sys/file.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>

#include "calls/calls.h"
#include "files/locks.h"

// The last close of a file can take the host a while: it may write the file back, or free it.
DEFINE_CALL(close) {
    struct descriptor_table *table = &task->process->descriptors;
    struct open_file *file = descriptors_get(table, arg[0].integer);
    if (!file)
        return -EBADF;
    file->references++;
    descriptors_close(table, arg[0].integer);
    return open_file_release_unlocked(task, file);
}

DEFINE_CALL(close_range) {
    struct descriptor_table *table = &task->process->descriptors;
    unsigned first = arg[0].word, last = arg[1].word, flags = arg[2].word;
    if (first > last || (flags & ~CLOSE_RANGE_CLOEXEC))
        return -EINVAL;
    for (unsigned number = first; number <= last && number < (unsigned)table->capacity; number++) {
        if (!flags)
            descriptors_close(table, (int)number);
        else if (table->entries[number].file)
            table->entries[number].close_on_exec = true;
    }
    return 0;
}

DEFINE_CALL(dup) {
    struct descriptor_table *table = &task->process->descriptors;
    struct open_file *file = descriptors_get(table, arg[0].integer);
    return file ? descriptors_add(table, 0, file, false) : -EBADF;
}

DEFINE_CALL(dup3) {
    struct descriptor_table *table = &task->process->descriptors;
    int number = arg[1].integer, flags = arg[2].integer;
    if (number == arg[0].integer || (flags & ~O_CLOEXEC))
        return -EINVAL;
    struct open_file *file = descriptors_get(table, arg[0].integer);
    return file ? descriptors_put(table, number, file, flags & O_CLOEXEC) : -EBADF;
}

// Status flags ------------------------------------------------------------------------------------

static bool has_host_flags(const struct open_file *file) {
    return file->kind == FILE_GRANTED || file->kind == FILE_STREAM;
}

static long get_status_flags(const struct open_file *file) {
    long flags = file->kind == FILE_VIRTUAL ? O_DIRECTORY : 0;
    if (has_host_flags(file))
        flags = host_result(fcntl(file->host, F_GETFL));
    if (flags < 0)
        return flags;
    return (flags & ~(O_ACCMODE | O_NOFOLLOW)) | file->access_mode | // O_NOFOLLOW was the runtime's
           (file->is_nonblocking ? O_NONBLOCK : 0);
}

static long set_status_flags(struct open_file *file, int wanted) {
    enum { SETTABLE = O_APPEND | O_NONBLOCK };
    long current =
        has_host_flags(file) ? host_result(fcntl(file->host, F_GETFL)) : wanted & SETTABLE;
    if (current < 0)
        return current;
    long changes = (current ^ wanted) & SETTABLE;
    // A stream's flags are shared with the host. Without O_APPEND, a guest could rewrite a log.
    if (file->kind == FILE_STREAM && (changes & ~(wanted & O_NONBLOCK)))
        return -EPERM;
    if (file->kind == FILE_GRANTED && changes && fcntl(file->host, F_SETFL, current ^ changes) != 0)
        return -errno;
    file->is_nonblocking = wanted & O_NONBLOCK;
    return 0;
}

// Locks -------------------------------------------------------------------------------------------

static int check_lockable(const struct open_file *file) {
    if (!file || file->is_path_only)
        return -EBADF;
    return file->kind == FILE_GRANTED ? 0 : -ENOLCK;
}

static long lock_records(struct task *task, int number, struct open_file *file, int command,
                         lfi_ptr address) {
    struct flock lock;
    long error = check_lockable(file);
    if (!error)
        error = guest_read(task, &lock, address, sizeof lock);
    if (!error)
        error = locks_apply(task, number, file, command, &lock);
    bool is_query = command == F_GETLK || command == F_OFD_GETLK;
    return error || !is_query ? error : guest_write(task, address, &lock, sizeof lock);
}

DEFINE_CALL(flock) {
    const struct open_file *file = call_file(task, arg[0].integer);
    int error = check_lockable(file), operation = arg[1].integer;
    if (error)
        return error;
    return host_call_with(task, !(operation & (LOCK_NB | LOCK_UN)),
                          (const long[7]){SYS_flock, file->host, operation});
}

// fcntl and ioctl ---------------------------------------------------------------------------------

// When a call is made again, its number may no longer be open, though it still holds its file.
static long set_close_on_exec(struct descriptor_table *table, int number, bool is_wanted) {
    if (!descriptors_get(table, number))
        return -EBADF;
    table->entries[number].close_on_exec = is_wanted;
    return 0;
}

DEFINE_CALL(fcntl) {
    struct descriptor_table *table = &task->process->descriptors;
    int number = arg[0].integer, command = arg[1].integer, value = arg[2].integer;
    struct open_file *file = call_file(task, number);
    if (!file)
        return -EBADF;
    switch (command) {
    case F_DUPFD:
    case F_DUPFD_CLOEXEC:
        if (value < 0 || value >= table->limit)
            return -EINVAL;
        return descriptors_add(table, value, file, command == F_DUPFD_CLOEXEC);
    case F_GETFD:
        if (!descriptors_get(table, number))
            return -EBADF;
        return table->entries[number].close_on_exec ? FD_CLOEXEC : 0;
    case F_SETFD:
        return set_close_on_exec(table, number, value & FD_CLOEXEC);
    case F_GETFL:
        return get_status_flags(file);
    case F_SETFL:
        return set_status_flags(file, value);
    case F_GETLK:
    case F_SETLK:
    case F_SETLKW:
    case F_OFD_GETLK:
    case F_OFD_SETLK:
    case F_OFD_SETLKW:
        return lock_records(task, number, file, command, arg[2].pointer);
    default:
        return file->type && file->type->fcntl ? file->type->fcntl(task, file, command, arg[2].word)
                                               : -EINVAL;
    }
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

static long set_nonblocking(struct task *task, struct open_file *file, lfi_ptr address) {
    int is_wanted;
    if (guest_read(task, &is_wanted, address, sizeof is_wanted) != 0)
        return -EFAULT;
    long flags = get_status_flags(file);
    if (flags < 0)
        return flags;
    return set_status_flags(file, (int)(is_wanted ? flags | O_NONBLOCK : flags & ~O_NONBLOCK));
}

DEFINE_CALL(ioctl) {
    struct open_file *file = call_file(task, arg[0].integer);
    if (!file)
        return -EBADF;
    unsigned request = arg[1].word;
    if (request == FIOCLEX || request == FIONCLEX)
        return set_close_on_exec(&task->process->descriptors, arg[0].integer, request == FIOCLEX);
    if (request == FIONBIO)
        return set_nonblocking(task, file, arg[2].pointer);
    if (file->type && file->type->ioctl)
        return file->type->ioctl(task, file, request, arg[2].pointer);
    size_t size = size_of_reply(request);
    if (size == 0 || file->host < 0)
        return file->kind == FILE_STREAM ? terminal_ioctl(task, file, request, arg[2].word)
                                         : -ENOTTY;
    void *reply = guest_range_to_fill(task, arg[2].pointer, size);
    return reply ? host_call(task, SYS_ioctl, file->host, request, (long)reply) : -EFAULT;
}
