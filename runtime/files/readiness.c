#include "files/readiness.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/syscall.h>

#include "calls/calls.h"
#include "charges.h"
#include "files/epoll.h"

// The watches are followed by as many pollfds, for the host. A set's first few are not counted in
// the budget, so that a guest that has used up its memory can still wait.
enum { WATCH_SIZE = sizeof(struct watch) + sizeof(struct pollfd), FREE_WATCHES = 16 };

int file_own_events(const struct open_file *file) {
    if (file->type && file->type->poll)
        return file->type->poll(file);
    if (file->kind == FILE_BUFFER)
        return file->access_mode == O_RDONLY ? READABLE : WRITABLE;
    return file->host < 0 ? READABLE | WRITABLE : 0;
}

static void free_set(struct task *task) {
    struct watch_set *set = task->call.state;
    // All leave first, since releasing one file may wake another.
    for (int i = 0; i < set->count; i++)
        list_remove(&set->watches[i].waiter.link);
    for (int i = 0; i < set->count; i++)
        if (set->watches[i].file)
            open_file_release(set->watches[i].file);
    refund(task->sandbox, (size_t)(set->capacity - FREE_WATCHES) * WATCH_SIZE);
    free(set);
}

int watch_set_begin(struct task *task, int extent) {
    struct watch_set *set = malloc(sizeof *set + FREE_WATCHES * WATCH_SIZE);
    if (!set)
        return -ENOMEM;
    *set = (struct watch_set){.capacity = FREE_WATCHES, .extent = extent};
    task->call.state = set;
    task->call.clean_up = free_set;
    return 0;
}

// One call can make an epoll ready many times, so a watch on one never stays for the next. Others
// change only a few times in a call. The task joins the queue again if it has to wait again.
static void wake_if_ready(struct waiter *waiter) {
    const struct watch *watch = CONTAINER(waiter, struct watch, waiter);
    if (watch->file->type != &epoll_type && !(file_own_events(watch->file) & watch->wanted))
        return;
    list_remove(&waiter->link);
    task_wake(watch->task);
}

int watch_set_add(struct task *task, int number, int label, int asked, int wanted) {
    struct watch_set *set = task->call.state;
    if (set->count == set->capacity) {
        size_t growth = (size_t)set->capacity * WATCH_SIZE;
        set = charged_realloc(task->sandbox, set, sizeof *set + 2 * growth, growth);
        if (!set)
            return -ENOMEM;
        set->capacity *= 2;
        task->call.state = set;
    }
    struct open_file *file = descriptors_get(&task->process->descriptors, number);
    if (file)
        file->references++;
    set->watches[set->count++] = (struct watch){{.notify = wake_if_ready}, task, file, label, asked,
                                                wanted | POLLNVAL,         0,    false};
    return 0;
}

static bool needs_host(const struct watch *watch) {
    return watch->file && watch->file->host >= 0 && !watch->is_muted;
}

// `answers` has the host's, in order, or is NULL. Returns how many are ready.
static int look(struct watch_set *set, const struct pollfd *answers) {
    int ready = 0;
    for (struct watch *watch = set->watches; watch < set->watches + set->count; watch++) {
        int events = watch->file ? file_own_events(watch->file) : POLLNVAL;
        int on_host = answers && needs_host(watch) ? answers++->revents : 0;
        watch->found = (events | on_host) & watch->wanted;
        ready += watch->found != 0;
        watch->is_muted |= on_host && !watch->found;
    }
    return ready;
}

static void join_queues(struct watch_set *set) {
    for (struct watch *watch = set->watches; watch < set->watches + set->count; watch++)
        if (!is_linked(&watch->waiter.link))
            wait_queue_add(&watch->file->changes, &watch->waiter);
}

static long wait_in_host(struct task *task, struct pollfd *questions, int count) {
    int64_t deadline = task->call.deadline;
    struct timespec left = to_timespec(deadline ? time_until(deadline) : 0);
    return host_wait(task, SYS_ppoll, (long)questions, count, deadline ? (long)&left : 0);
}

long host_file_await(struct task *task, const struct open_file *file, enum direction direction) {
    bool is_nonblocking = file->is_nonblocking ||
                          (file->kind == FILE_STREAM && (fcntl(file->host, F_GETFL) & O_NONBLOCK));
    if (is_nonblocking || call_has_timed_out(task))
        return -EAGAIN;
    struct pollfd entry = {file->host, direction == READING ? POLLIN | POLLRDHUP : POLLOUT, 0};
    long result = wait_in_host(task, &entry, 1);
    if (is_unfinished(result))
        return -EINTR; // the call has begun, even if this wait has not
    return result < 0 ? result : entry.revents;
}

static long ask_host(struct task *task, struct pollfd *questions, int count, bool may_wait) {
    if (may_wait) {
        long result = wait_in_host(task, questions, count);
        if (!is_unfinished(result))
            return result;
    }
    // As on Linux, a file that is ready comes before a signal.
    long result = host_result(UNLOCKED(task, poll(questions, count, 0)));
    return result == -EINTR ? 0 : result;
}

long watch_set_wait(struct task *task) {
    struct watch_set *set = task->call.state;
    struct pollfd *questions = (struct pollfd *)(set->watches + set->capacity);
    int host_count = 0;
    for (const struct watch *watch = set->watches; watch < set->watches + set->count; watch++)
        if (needs_host(watch))
            questions[host_count++] = (struct pollfd){watch->file->host, (short)watch->asked, 0};

    int ready = look(set, NULL);
    bool may_wait = !ready && !call_has_timed_out(task);
    if (may_wait)
        join_queues(set);
    if (host_count) {
        long result = ask_host(task, questions, host_count, may_wait);
        if (result < 0)
            return result;
        ready = look(set, questions);
    }
    if (ready)
        return ready;
    if (!may_wait)
        return signals_next_handled(task) ? -EINTR : 0;
    return host_count ? -EINTR : task_wait(task, NULL);
}
