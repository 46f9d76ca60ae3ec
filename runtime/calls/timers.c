// A process's timers: its alarm, and those that it creates. All send signals.
#include "calls/timers.h"

#include <stdlib.h>

#include "calls/calls.h"
#include "process/system.h"

enum { ALARM_ID = -1, MAX_TIMERS = 1024 };
// A shorter period counts as overruns, so that the scout does not keep the lock.
enum { SHORTEST_PERIOD = 20 * MICROSECOND };

struct process_timer {
    struct link in_process; // by ascending id
    struct timer timer;
    struct process *process;
    int id;
    clockid_t clock;
    int number; // of its signal, or 0
    int thread; // to send that to, or 0
    union sigval value;
    int64_t period;
    int overruns; // of its latest signal
};

// As timer_create takes it.
struct guest_event {
    union sigval value;
    int number, how, thread;
};

static void send_signal(struct process_timer *timer, int64_t missed) {
    struct process *process = timer->process;
    struct task *task = timer->thread ? task_find(process->sandbox, timer->thread) : NULL;
    if (!timer->number || (timer->thread && (!task || task->process != process)))
        return;
    siginfo_t info = signal_info(timer->number, timer->id == ALARM_ID ? SI_KERNEL : SI_TIMER, NULL);
    if (timer->id != ALARM_ID) {
        siginfo_t *pending = signals_find_from_timer(
            task ? &task->signals.pending : &process->signals.pending, timer->id);
        timer->overruns = (int)earlier(missed + (pending ? timer->overruns + 1LL : 0), INT32_MAX);
        info.si_timerid = timer->id;
        info.si_value = timer->value;
        (pending ? pending : &info)->si_overrun = timer->overruns;
        if (pending)
            return;
    }
    if (task)
        signal_send_to_task(task, &info);
    else
        signal_send_to_process(process, &info);
}

static void expire(struct timer *expired) {
    struct process_timer *timer = CONTAINER(expired, struct process_timer, timer);
    int64_t missed = 0;
    if (timer->period) {
        int64_t late = nanoseconds_on(CLOCK_MONOTONIC) - expired->deadline;
        missed = (late + (timer->period < SHORTEST_PERIOD ? SHORTEST_PERIOD : 0)) / timer->period;
        timer_start(timer->process->sandbox->system, expired,
                    expired->deadline + (missed + 1) * timer->period);
    }
    send_signal(timer, missed);
}

static struct process_timer *find(struct process *process, int id) {
    FOR_EACH (struct process_timer, timer, &process->timers, in_process)
        if (timer->id == id)
            return timer;
    return NULL;
}

// Gives it the lowest free id from that of `model`.
static struct process_timer *add(struct process *process, struct process_timer model) {
    struct link *place = &process->timers;
    FOR_EACH (struct process_timer, other, &process->timers, in_process) {
        model.id += other->id == model.id;
        if (other->id < model.id)
            place = &other->in_process;
    }
    size_t *count = &process->sandbox->system->timer_count;
    struct process_timer *timer =
        model.id == ALARM_ID || *count < MAX_TIMERS ? malloc(sizeof *timer) : NULL;
    if (!timer)
        return NULL;
    ++*count;
    *timer = model;
    timer->process = process;
    timer->timer.expire = expire;
    list_insert_before(place->next, &timer->in_process);
    return timer;
}

static void drop(struct process_timer *timer) {
    list_remove(&timer->timer.link);
    list_remove(&timer->in_process);
    timer->process->sandbox->system->timer_count--;
    free(timer);
}

void timers_delete(struct process *process, bool with_alarm) {
    FOR_EACH (struct process_timer, timer, &process->timers, in_process)
        if (with_alarm || timer->id != ALARM_ID)
            drop(timer);
}

static struct itimerspec setting_of(const struct process_timer *timer) {
    if (!timer)
        return (struct itimerspec){0};
    int64_t left = is_linked(&timer->timer.link) ? time_until(timer->timer.deadline) : -1;
    return (struct itimerspec){to_timespec(timer->period),
                               to_timespec(left ? left + (left < 0) : MICROSECOND)};
}

static int set(struct process_timer *timer, struct itimerspec setting, bool is_absolute) {
    int64_t first = from_timespec(setting.it_value), period = from_timespec(setting.it_interval);
    if (first < 0 || period < 0)
        return -EINVAL;
    timer->period = first ? period : 0;
    timer->overruns = 0;
    list_remove(&timer->timer.link);
    if (first)
        timer_start(timer->process->sandbox->system, &timer->timer,
                    deadline_of(first, timer->clock, is_absolute));
    return 0;
}

// The alarm ---------------------------------------------------------------------------------------

static struct itimerval alarm_setting(struct process *process) {
    struct itimerspec setting = setting_of(find(process, ALARM_ID));
    return (struct itimerval){to_timeval(from_timespec(setting.it_interval)),
                              to_timeval(from_timespec(setting.it_value))};
}

static struct timespec widen(struct timeval time) {
    bool is_valid = time.tv_usec >= 0 && time.tv_usec < NANOSECONDS_PER_SECOND / MICROSECOND;
    return (struct timespec){time.tv_sec, is_valid ? time.tv_usec * MICROSECOND : -1};
}

static int set_alarm(struct process *process, struct itimerval setting) {
    struct process_timer *timer = find(process, ALARM_ID);
    if (!timer)
        timer = add(process, (struct process_timer){.id = ALARM_ID, .number = SIGALRM});
    return timer ? set(timer,
                       (struct itimerspec){widen(setting.it_interval), widen(setting.it_value)},
                       false)
                 : -ENOMEM;
}

DEFINE_CALL(getitimer) {
    struct itimerval setting = alarm_setting(task->process);
    return arg[0].integer == ITIMER_REAL
               ? guest_write(task, arg[1].pointer, &setting, sizeof setting)
               : -EINVAL;
}

DEFINE_CALL(setitimer) {
    struct itimerval setting = {0}, previous = alarm_setting(task->process);
    int error = arg[0].integer == ITIMER_REAL ? 0 : -EINVAL;
    if (!error && arg[1].word)
        error = guest_read(task, &setting, arg[1].pointer, sizeof setting);
    if (!error)
        error = set_alarm(task->process, setting);
    return error ? error : guest_write_optional(task, arg[2].pointer, &previous, sizeof previous);
}

#ifdef __x86_64__
DEFINE_CALL(alarm) {
    struct timeval left = alarm_setting(task->process).it_value;
    int error =
        set_alarm(task->process, (struct itimerval){.it_value.tv_sec = (uint32_t)arg[0].word});
    bool rounds_up = left.tv_usec >= (left.tv_sec ? 500000 : 1);
    return error ? error : left.tv_sec + rounds_up;
}
#endif

// The others --------------------------------------------------------------------------------------

DEFINE_CALL(timer_create) {
    clockid_t clock = arg[0].integer;
    struct guest_event event = {.number = SIGALRM, .how = SIGEV_SIGNAL};
    if (arg[1].word && guest_read(task, &event, arg[1].pointer, sizeof event) != 0)
        return -EFAULT;
    const struct task *target = task_find(task->sandbox, event.thread);
    bool has_thread = event.how == SIGEV_THREAD_ID && target && target->process == task->process;
    bool has_signal = (event.how == SIGEV_SIGNAL || has_thread) && event.number > 0 &&
                      event.number <= LAST_SIGNAL;
    if ((clock != CLOCK_REALTIME && clock != CLOCK_MONOTONIC && clock != CLOCK_BOOTTIME) ||
        (!has_signal && event.how != SIGEV_NONE))
        return -EINVAL;
    struct process_timer *timer =
        add(task->process, (struct process_timer){.clock = clock,
                                                  .number = has_signal ? event.number : 0,
                                                  .thread = has_thread ? event.thread : 0,
                                                  .value = event.value});
    if (!timer)
        return -EAGAIN;
    if (!arg[1].word)
        timer->value.sival_int = timer->id;
    int error = guest_write(task, arg[2].pointer, &timer->id, sizeof timer->id);
    if (error)
        drop(timer);
    return error;
}

static struct process_timer *named(struct task *task, const call_argument *arg) {
    return arg[0].integer >= 0 ? find(task->process, arg[0].integer) : NULL;
}

DEFINE_CALL(timer_delete) {
    struct process_timer *timer = named(task, arg);
    if (!timer)
        return -EINVAL;
    drop(timer);
    return 0;
}

DEFINE_CALL(timer_gettime) {
    const struct process_timer *timer = named(task, arg);
    struct itimerspec setting = setting_of(timer);
    return timer ? guest_write(task, arg[1].pointer, &setting, sizeof setting) : -EINVAL;
}

DEFINE_CALL(timer_settime) {
    struct process_timer *timer = named(task, arg);
    struct itimerspec setting, previous = setting_of(timer);
    int error = timer ? guest_read(task, &setting, arg[2].pointer, sizeof setting) : -EINVAL;
    if (!error)
        error = set(timer, setting, arg[1].integer & TIMER_ABSTIME);
    return error ? error : guest_write_optional(task, arg[3].pointer, &previous, sizeof previous);
}

DEFINE_CALL(timer_getoverrun) {
    const struct process_timer *timer = named(task, arg);
    return timer ? timer->overruns : -EINVAL;
}
