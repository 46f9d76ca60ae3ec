// The calls on an epoll file: see files/epoll.h.
#include "files/epoll.h"

#include <fcntl.h>
#include <limits.h>
#include <string.h>
#include <sys/syscall.h>

#include "calls/poll.h"
#include "files/anonymous.h"

enum { MAX_HOST_EVENTS = 1024 }; // in one wait

DEFINE_CALL(epoll_create1) {
    int flags = arg[0].integer;
    if (flags & ~EPOLL_CLOEXEC)
        return -EINVAL;
    int host = epoll_create1(EPOLL_CLOEXEC);
    if (host < 0)
        return -errno;
    struct open_file *file;
    int error = anonymous_file_new(task, &epoll_type, host, O_RDWR, &file);
    if (error)
        return error;
    if (epoll_init(file))
        return anonymous_file_install(task, file, flags);
    open_file_release(file);
    return -ENOMEM;
}

// Of a file with a host descriptor, the host has the last word.
static bool can_be_watched(const struct open_file *file) {
    return file->host >= 0 || file->kind == FILE_BUFFER || (file->type && file->type->poll);
}

DEFINE_CALL(epoll_ctl) {
    int operation = arg[1].integer, number = arg[2].integer;
    struct epoll_event event = {0};
    if (operation != EPOLL_CTL_DEL && guest_read(task, &event, arg[3].pointer, sizeof event) != 0)
        return -EFAULT;
    struct open_file *set = descriptors_get(&task->process->descriptors, arg[0].integer);
    struct open_file *file = descriptors_get(&task->process->descriptors, number);
    if (!set || !file)
        return -EBADF;
    if (!can_be_watched(file))
        return -EPERM;
    if (set->type != &epoll_type || file == set)
        return -EINVAL;
    struct epoll_entry *entry = epoll_find(set->object, number, file);
    switch (operation) {
    case EPOLL_CTL_ADD:
        if (file->type == &epoll_type)
            return -ELOOP;
        return entry ? -EEXIST : epoll_add(set->object, number, file, event);
    case EPOLL_CTL_MOD:
        return entry ? epoll_modify(entry, event) : -ENOENT;
    case EPOLL_CTL_DEL:
        if (entry)
            epoll_remove(entry);
        return entry ? 0 : -ENOENT;
    default:
        return -EINVAL;
    }
}

// The guest's array of events, as it fills.
struct report {
    struct task *task;
    lfi_ptr array;
    int count, capacity;
    int error;
};

static bool report_event(struct report *report, const struct epoll_entry *entry, uint32_t events) {
    struct epoll_event event;
    memset(&event, 0, sizeof event); // it has padding on ARM64
    event.events = events;
    event.data.u64 = entry->data;
    lfi_ptr place = {report->array.bits + report->count * sizeof event};
    if (guest_write(report->task, place, &event, sizeof event) != 0) {
        report->error = -EFAULT;
        return false;
    }
    report->count++;
    return true;
}

static void report_own_files(struct report *report, struct epoll *epoll) {
    // A level-triggered entry goes to the back, where meeting it again ends the round.
    const struct epoll_entry *first_kept = NULL;
    while (report->count < report->capacity) {
        struct epoll_entry *entry = epoll_first_ready(epoll);
        if (!entry || entry == first_kept ||
            !report_event(report, entry, epoll_entry_events(entry)))
            return;
        list_remove(&entry->in_ready_list);
        if (entry->events & EPOLLONESHOT) {
            entry->events = 0;
        } else if (!(entry->events & EPOLLET)) {
            list_insert_before(&epoll->ready, &entry->in_ready_list);
            first_kept = first_kept ? first_kept : entry;
        }
    }
}

struct sleeper {
    struct waiter waiter;
    struct task *task;
};

static void wake_sleeper(struct waiter *waiter) {
    list_remove(&waiter->link);
    task_wake(CONTAINER(waiter, struct sleeper, waiter)->task);
}

// Returns how many events it got.
static long ask_host(struct task *task, struct open_file *set, struct epoll_event *events, int room,
                     bool may_wait) {
    int host = set->host;
    if (may_wait) {
        int64_t left = task->call.deadline ? time_until(task->call.deadline) : -1;
        long milliseconds =
            left < 0 ? -1 : earlier((left + MILLISECOND - 1) / MILLISECOND, INT_MAX);
        struct sleeper sleeper = {{.notify = wake_sleeper}, task};
        wait_queue_add(&set->changes, &sleeper.waiter);
        long count = host_wait(task, SYS_epoll_pwait, host, (long)events, room, milliseconds);
        list_remove(&sleeper.waiter.link);
        if (!is_unfinished(count))
            return count;
    }
    // As on Linux, a file that is ready comes before a signal.
    return host_result(UNLOCKED(task, epoll_wait(host, events, room, 0)));
}

// Out of line, for the size of its frame.
__attribute__((noinline)) static void report_host_files(struct report *report, struct epoll *epoll,
                                                        bool may_wait) {
    struct epoll_event events[MAX_HOST_EVENTS];
    int room = (int)earlier(report->capacity - report->count, MAX_HOST_EVENTS);
    long count = room ? ask_host(report->task, epoll->file, events, room, may_wait) : 0;
    if (count < 0)
        report->error = (int)count;
    for (long i = 0; i < count; i++) {
        struct epoll_entry *entry = epoll_find_by_key(epoll, events[i].data.u64);
        if (entry && !report_event(report, entry, events[i].events)) // have the host tell it again
            epoll_modify(entry, (struct epoll_event){entry->events, {.u64 = entry->data}});
    }
}

static long wait_for_events(struct task *task, const call_argument *arg) {
    struct report report = {task, arg[1].pointer, .capacity = arg[2].integer};
    int error = call_use_signal_mask(task, arg[4].pointer, arg[5].word);
    if (error)
        return error;
    struct open_file *set = call_file(task, arg[0].integer);
    if (!set)
        return -EBADF;
    if (set->type != &epoll_type || report.capacity <= 0 ||
        (size_t)report.capacity > INT_MAX / sizeof(struct epoll_event))
        return -EINVAL;

    struct epoll *epoll = set->object;
    bool has_own = epoll_first_ready(epoll), uses_host = epoll->host_count;
    bool may_wait = !has_own && !call_has_timed_out(task);
    // They take turns, so that neither kind starves the other of a short array.
    epoll->is_hosts_turn = !has_own || !epoll->is_hosts_turn;
    bool is_host_first = epoll->is_hosts_turn;
    if (uses_host && is_host_first)
        report_host_files(&report, epoll, may_wait);
    report_own_files(&report, epoll);
    if (uses_host && !is_host_first)
        report_host_files(&report, epoll, false);

    if (report.count || report.error)
        return report.count ? report.count : report.error;
    if (!has_own && !may_wait)
        return 0;
    return uses_host ? -EINTR : task_wait(task, &set->changes);
}

DEFINE_CALL(epoll_pwait) {
    call_use_milliseconds(task, arg[3].integer);
    return wait_for_events(task, arg);
}

DEFINE_CALL(epoll_pwait2) {
    int error = call_use_timespec(task, arg[3].pointer);
    return error ? error : wait_for_events(task, arg);
}

#ifdef SYS_epoll_create
DEFINE_CALL(epoll_create) {
    return arg[0].integer > 0 ? FORWARD(epoll_create1, {0}) : -EINVAL;
}

DEFINE_CALL(epoll_wait) {
    return FORWARD(epoll_pwait, arg[0], arg[1], arg[2], arg[3]);
}
#endif
