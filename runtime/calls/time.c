#include <sys/resource.h>
#include <sys/time.h>
#include <sys/times.h>

#include "calls/calls.h"
#include "process/workers.h"

// Processor time ----------------------------------------------------------------------------------

void start_processor_clock(struct task *task) {
    task->clock.thread = this_thread->id;
    task->clock.thread_time = nanoseconds_on(CLOCK_THREAD_CPUTIME_ID);
}

// Reading the thread's time costs more than a call into a library. So a library's runs only from
// one reading to the next.
static int64_t library_time(struct task *task) {
    struct processor_clock *clock = &task->clock, before = *clock;
    start_processor_clock(task);
    if (clock->thread == before.thread && clock->thread_time > before.thread_time)
        clock->total += clock->thread_time - before.thread_time;
    return clock->total;
}

static int64_t task_time(struct task *task) {
    if (!task->sandbox->system)
        return library_time(task);
    if (task->worker && task->worker->task == task)
        worker_account(task->worker, task);
    return task->clock.total;
}

int64_t process_time(struct process *process) {
    int64_t total = process->time_of_ended_tasks;
    FOR_EACH (struct task, task, &process->tasks, in_process)
        total += task_time(task);
    return total;
}

// A negative number names a process's clock, or a thread's.
static int64_t read_processor_clock(struct task *task, clockid_t clock) {
    enum { ID_SHIFT = 3, IS_THREAD = 4, KIND = 3, IS_DESCRIPTOR = 3 };
    int id = clock < 0 ? ~(clock >> ID_SHIFT) : 0;
    if (clock < 0 && (clock & KIND) == IS_DESCRIPTOR)
        return -EINVAL;
    if (clock < 0 ? clock & IS_THREAD : clock == CLOCK_THREAD_CPUTIME_ID) {
        struct task *target = id ? task_find(task->sandbox, id) : task;
        return target && target->process == task->process ? task_time(target) : -EINVAL;
    }
    struct process *process = id ? process_find(task->sandbox, id) : task->process;
    return process ? process_time(process) : -EINVAL;
}

DEFINE_CALL(getrusage) {
    struct rusage usage = {0};
    if (arg[0].integer == RUSAGE_SELF)
        usage.ru_utime = to_timeval(process_time(task->process));
    else if (arg[0].integer == RUSAGE_THREAD)
        usage.ru_utime = to_timeval(task_time(task));
    else if (arg[0].integer == RUSAGE_CHILDREN)
        usage.ru_utime = to_timeval(task->process->time_of_children);
    else
        return -EINVAL;
    return guest_write(task, arg[1].pointer, &usage, sizeof usage);
}

DEFINE_CALL(times) {
    const int64_t tick = NANOSECONDS_PER_SECOND / CLOCK_TICKS_PER_SECOND;
    struct tms usage = {.tms_utime = process_time(task->process) / tick,
                        .tms_cutime = task->process->time_of_children / tick};
    int error = guest_write_optional(task, arg[0].pointer, &usage, sizeof usage);
    return error ? error : nanoseconds_on(CLOCK_MONOTONIC) / tick;
}

// Clocks ------------------------------------------------------------------------------------------

static bool is_served(clockid_t clock) {
    return clock <= CLOCK_BOOTTIME;
}

DEFINE_CALL(clock_gettime) {
    clockid_t clock = arg[0].integer;
    struct timespec now = {0};
    if (is_processor_clock(clock)) {
        int64_t time = read_processor_clock(task, clock);
        if (time < 0)
            return time;
        now = to_timespec(time);
    } else if (!is_served(clock) || clock_gettime(clock, &now) != 0) {
        return -EINVAL;
    }
    return guest_write(task, arg[1].pointer, &now, sizeof now);
}

DEFINE_CALL(clock_getres) {
    clockid_t clock = arg[0].integer;
    struct timespec resolution = {.tv_nsec = 1};
    if (is_processor_clock(clock) ? read_processor_clock(task, clock) < 0
                                  : !is_served(clock) || clock_getres(clock, &resolution) != 0)
        return -EINVAL;
    return guest_write_optional(task, arg[1].pointer, &resolution, sizeof resolution);
}

DEFINE_CALL(gettimeofday) {
    struct timeval now = to_timeval(nanoseconds_on(CLOCK_REALTIME));
    struct timezone utc = {0};
    int error = guest_write_optional(task, arg[0].pointer, &now, sizeof now);
    return error ? error : guest_write_optional(task, arg[1].pointer, &utc, sizeof utc);
}

// Sleeping ----------------------------------------------------------------------------------------

int call_read_deadline(struct task *task, lfi_ptr time, clockid_t clock, bool is_absolute) {
    struct timespec given;
    if (task->call.deadline)
        return 0;
    if (guest_read(task, &given, time, sizeof given) != 0)
        return -EFAULT;
    if (from_timespec(given) < 0)
        return -EINVAL;
    task->call.deadline = deadline_of(from_timespec(given), clock, is_absolute);
    return 0;
}

DEFINE_CALL(clock_nanosleep) {
    clockid_t clock = arg[0].integer;
    bool is_absolute = arg[1].integer & TIMER_ABSTIME;
    if (!is_served(clock) || is_processor_clock(clock))
        return -EINVAL;
    int error = call_read_deadline(task, arg[2].pointer, clock, is_absolute);
    if (error || call_has_timed_out(task))
        return error;
    task->call.never_restarts = true;
    long result = task_wait(task, NULL);
    struct timespec left = to_timespec(time_until(task->call.deadline));
    if (result == -EINTR && !is_absolute &&
        guest_write_optional(task, arg[3].pointer, &left, sizeof left) != 0)
        return -EFAULT;
    return result;
}

DEFINE_CALL(nanosleep) {
    return FORWARD(clock_nanosleep, {CLOCK_MONOTONIC}, {0}, arg[0], arg[1]);
}
