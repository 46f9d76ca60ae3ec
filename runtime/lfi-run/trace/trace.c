// The start of a call is held back, so that a quick call takes one line. It is written as
// unfinished if another thread has something to show first, or if the call is slow.
#include "trace.h"

#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#include "../report.h"
#include "calls.h"
#include "values.h"

enum { FIRST_THREAD = 1, SECOND = 1000000000, SLOW_CALL = SECOND / 10, PREFIX_SIZE = 32 };

static int64_t deadline = INT64_MAX;

// The lock guards these, and keeps lines in order.
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool has_many_threads;
static bool is_output_lost;
static struct {
    int thread; // 0 if nothing is held
    bool is_slow;
    struct line start;
} held;

static int64_t now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return time.tv_sec * SECOND + time.tv_nsec;
}

static struct timespec to_timespec(int64_t nanoseconds) {
    return (struct timespec){nanoseconds / SECOND, nanoseconds % SECOND};
}

// Its holder may be stuck on a full pipe, and that must not outlast a timeout.
static bool take_lock(void) {
    struct timespec until = to_timespec(deadline);
    return pthread_mutex_clocklock(&lock, CLOCK_MONOTONIC, &until) == 0;
}

// A failed write raises a signal, which the runtime has blocked, and would take for the guest's.
static void lose_output(void) {
    sigset_t raised;
    sigemptyset(&raised);
    sigaddset(&raised, SIGPIPE);
    sigaddset(&raised, SIGXFSZ);
    sigtimedwait(&raised, NULL, &(struct timespec){0});
    is_output_lost = true;
}

// Returns as poll does.
static int wait_for_room(void) {
    int64_t time = now();
    struct timespec left = to_timespec(deadline > time ? deadline - time : 0);
    return ppoll(&(struct pollfd){.fd = STDERR_FILENO, .events = POLLOUT}, 1, &left, NULL);
}

static void write_line(int thread, const char *start, const char *end) {
    char prefix[PREFIX_SIZE] = "", text[PIPE_BUF];
    _Static_assert(PREFIX_SIZE + 2 * LINE_SIZE <= PIPE_BUF, "a line is never cut here");
    if (has_many_threads)
        snprintf(prefix, sizeof prefix, "[pid %d] ", thread);
    int length = snprintf(text, sizeof text, "%s%s%s\n", prefix, start, end);
    for (ssize_t done = 0; done < length && !is_output_lost;) {
        ssize_t count = wait_for_room();
        if (count > 0)
            count = write(STDERR_FILENO, text + done, length - done);
        if (count > 0)
            done += count;
        else if (count == 0 || (errno != EINTR && errno != EAGAIN) || now() >= deadline)
            lose_output();
    }
}

static void write_held(const char *end) {
    if (held.thread)
        write_line(held.thread, held.start.text, end);
    held.thread = 0;
}

static void write_unfinished(void) {
    bool has_space = held.thread && held.start.text[held.start.length - 1] == ' ';
    write_held(has_space ? "<unfinished ...>" : " <unfinished ...>");
}

static void describe(struct line *line, const lfi_event *event) {
    switch (event->kind) {
    case LFI_EVENT_CALL:
        add_call_start(line, event);
        break;
    case LFI_EVENT_RETURN:
        add_call_end(line, event);
        break;
    case LFI_EVENT_SIGNAL:
        line_add(line, "--- ");
        add_signal(line, (int)event->number);
        line_add(line, " ---");
        break;
    case LFI_EVENT_EXIT:
        line_add(line, "+++ ");
        add_wait_status(line, (int)event->result);
        line_add(line, " +++");
        break;
    }
}

static void show(const lfi_event *event, const struct line *line) {
    has_many_threads |= event->thread != FIRST_THREAD;
    if (event->kind == LFI_EVENT_RETURN && held.thread == event->thread) {
        write_held(line->text);
        return;
    }
    if (held.thread == event->thread) { // its call had no return
        bool has_executed =
            event->kind != LFI_EVENT_EXIT && strncmp(held.start.text, "execve", 6) == 0;
        write_held(has_executed ? ") = 0" : ") = ?");
    }
    write_unfinished();
    if (event->kind == LFI_EVENT_CALL) {
        held.thread = event->thread;
        held.is_slow = false;
        held.start = *line;
    } else if (event->kind == LFI_EVENT_RETURN) {
        struct line start = {0};
        line_add(&start, "<... ");
        add_call_name(&start, event);
        line_add(&start, " resumed>");
        write_line(event->thread, start.text, line->text);
    } else {
        write_line(event->thread, line->text, "");
    }
}

static void on_event(const lfi_event *event, void *unused) {
    (void)unused;
    int saved_errno = errno;
    struct line line = {0};
    describe(&line, event);
    if (take_lock()) {
        show(event, &line);
        pthread_mutex_unlock(&lock);
    }
    errno = saved_errno;
}

static void *watch_for_slow_calls(void *unused) {
    while (nanosleep(&(struct timespec){.tv_nsec = SLOW_CALL}, NULL), take_lock()) {
        if (held.is_slow)
            write_unfinished();
        held.is_slow = true;
        pthread_mutex_unlock(&lock);
    }
    return unused;
}

lfi_error *trace_start(lfi_sandbox *sandbox, uint64_t timeout) {
    if (timeout && __builtin_add_overflow(now(), timeout, &deadline))
        deadline = INT64_MAX;
    pthread_attr_t attributes;
    pthread_t watcher;
    sigset_t all;
    sigfillset(&all);
    pthread_attr_init(&attributes);
    int cause = pthread_attr_setsigmask_np(&attributes, &all);
    if (!cause)
        cause = pthread_create(&watcher, &attributes, watch_for_slow_calls, NULL);
    if (cause)
        fail(STATUS_FAILED, "--trace: cannot start a thread: %s", strerror(cause));
    pthread_attr_destroy(&attributes);
    return lfi_sandbox_trace(sandbox, on_event, NULL);
}
