#include "process/serve.h"

#include <sys/syscall.h>

#include "calls/calls.h"
#include "memory/protection.h"
#include "process/family.h"
#include "process/handlers.h"
#include "process/life.h"
#include "process/scheduler.h"
#include "process/trace.h"
#include "process/workers.h"

#define UNLIKELY(condition) __builtin_expect(!!(condition), false)
#define INLINE static inline __attribute__((always_inline))

static_assert(offsetof(struct task, cpu) == 0, "the transitions take one for the other");

INLINE long make_call(struct task *task, call_handler *handler) {
    call_argument arguments[CALL_ARGUMENTS];
    for (int i = 0; i < CALL_ARGUMENTS; i++)
        arguments[i].word = arch_call_argument(&task->cpu, i);
    return handler(task, arguments);
}

INLINE void finish(struct task *task) {
    struct call *call = &task->call;
    if (UNLIKELY(call->clean_up))
        call->clean_up(task);
    for (int i = 0; i < call->held_count; i++) {
        if (UNLIKELY(call->held[i]->references == 1))
            open_file_release(call->held[i]);
        else
            call->held[i]->references--;
    }
    *call = (struct call){0};
    task->is_in_call = false;
}

void call_finish(struct task *task) {
    finish(task);
}

static void restore_mask(struct task *task) {
    task->signals.has_call_mask = false;
    signals_set_blocked(task, task->signals.blocked_after_call);
}

// A library ---------------------------------------------------------------------------------------

// It has one task and no handlers, so only its deadline can end a wait.
static __attribute__((noinline)) struct task *serve_library(struct task *task) {
    lfi_sandbox *sandbox = task->sandbox;
    uint64_t number = arch_call_number(&task->cpu);
    if (number - CALL_HOST_FUNCTION < MAX_HOST_FUNCTIONS)
        sandbox_end(sandbox, ENDED_BY_STALE_CALLBACK, SIGSEGV);
    int cancel_state;
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    long result;
    do {
        result = make_call(task, calls_for_library(number));
        task->call.is_retry = true;
        if (result == CALL_WAITS && !sandbox_is_ending(sandbox)) {
            struct timespec until = to_timespec(task->call.deadline ? task->call.deadline : NEVER);
            clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &until, NULL);
        }
        task_stop_waiting(task);
        signals_next_handled(task);
    } while (is_unfinished(result) && !sandbox_is_ending(sandbox));
    finish(task);
    if (task->signals.has_call_mask)
        restore_mask(task);
    signals_next_handled(task);
    task->needs_attention = false;
    pthread_setcancelstate(cancel_state, NULL);
    arch_set_result(&task->cpu, result);
    return sandbox_is_ending(sandbox) ? NULL : task;
}

// A program: changing tasks -----------------------------------------------------------------------

// Reading the clock takes many switches' time. So while tasks change quickly, the one that is
// running when the scout looks gets all the time since its last look.
INLINE void release(struct worker *worker, struct task *task) {
    struct system *system = worker->system;
    arch_park(&task->cpu);
    if (UNLIKELY(worker->epoch != PEEK(system->epoch) || !system->is_watched))
        worker_account(worker, task);
    task->worker = NULL;
    running = worker->task = NULL;
}

INLINE void suspend(struct worker *worker, struct task *task, int64_t deadline) {
    release(worker, task);
    task->state = TASK_WAITING;
    if (UNLIKELY(deadline))
        timer_start(worker->system, &task->timer, deadline);
}

static __attribute__((noinline)) struct task *wait_for_task(struct worker *worker) {
    struct system *system = worker->system;
    PUBLISH(system->busy_workers, PEEK(system->busy_workers) - 1);
    struct task *task = idle_wait_for_task(worker);
    PUBLISH(system->busy_workers, PEEK(system->busy_workers) + 1);
    worker_account(worker, NULL);
    return task;
}

// After a yield to a task that was not ready, the one that yielded is left for that task to find.
INLINE struct task *take_next(struct worker *worker) {
    struct system *system = worker->system;
    struct task *task = worker->successor;
    if (task) {
        worker->successor = NULL;
    } else if (!list_is_empty(&system->ready) && !worker->is_yielding) {
        task = scheduler_first_ready(system);
        scheduler_reserve(worker, task);
    } else {
        task = wait_for_task(worker);
    }
    worker->is_yielding = false;
    running = worker->task = task;
    return task;
}

// A program: one task -----------------------------------------------------------------------------

// `result` is for is_unfinished. The call ends only if a handler is to run.
static __attribute__((noinline)) void interrupt_call(struct task *task, long result) {
    bool has_begun = task->call.is_retry |= result != CALL_NOT_BEGUN;
    int number = signals_next_handled(task);
    if (!number)
        return;
    bool restarts = !task->call.never_restarts &&
                    (!has_begun || (signals_action(task->process, number).flags & SA_RESTART));
    lfi_event event = trace_event(task, LFI_EVENT_RETURN);
    finish(task);
    event.result = restarts && arch_rewind_call(task) ? -RESTARTING : -EINTR;
    if (event.result == -EINTR)
        arch_set_result(&task->cpu, -EINTR);
    handler_enter(task, number, &event);
}

// Returns whether the worker still has the task.
static __attribute__((noinline)) bool attend(struct worker *worker, struct task *task) {
    struct process *process = task->process;
    task->needs_attention = false;
    int number = process->is_stopped ? 0 : signals_next_handled(task);
    if (task->is_dying) {
        task_end(task);
        return false;
    }
    struct task *freezer = task->memory->freezer;
    if (freezer ? freezer != task : process->is_stopped) {
        task->needs_attention = true;
        wait_queue_add(&worker->system->standing_still, &task->waiter);
        suspend(worker, task, 0);
        if (freezer)
            task_wake(freezer);
        process_report_stop(process);
        return false;
    }
    task->needs_attention |= number || process->is_stopped;
    if (number && !task->is_in_call)
        handler_enter(task, number, NULL);
    if (task->affinity != worker->affinity)
        worker_set_affinity(worker, task->affinity);
    return true;
}

static __attribute__((noinline)) void end_call_slowly(struct task *task, long result) {
    lfi_event event = trace_event(task, LFI_EVENT_RETURN);
    finish(task);
    if (task->signals.has_call_mask)
        restore_mask(task);
    if (result == CALL_SETS_REGISTERS)
        return;
    arch_set_result(&task->cpu, result);
    event.result = result;
    trace(task, &event);
}

// Returns whether the worker still has the task.
INLINE bool try_call(struct worker *worker, struct task *task) {
    long result = make_call(task, calls_for_program(arch_call_number(&task->cpu)));
    if (result == CALL_WAITS) {
        task->call.is_retry = true;
        suspend(worker, task, task->call.deadline);
        return false;
    }
    if (UNLIKELY(is_unfinished(result))) {
        interrupt_call(task, result);
    } else if (UNLIKELY(result == CALL_SETS_REGISTERS || task->signals.has_call_mask ||
                        task->sandbox->tracer)) {
        end_call_slowly(task, result);
    } else {
        finish(task);
        arch_set_result(&task->cpu, result);
    }
    if (!worker->is_yielding)
        return true;
    release(worker, task);
    scheduler_make_ready(worker->system, task);
    if (!worker->successor)
        PUBLISH(worker->system->patient_ticket, task->ticket);
    return false;
}

// It is given the lock, and drops it.
INLINE struct task *find_guest_to_resume(struct worker *worker, struct task *task,
                                         uint64_t host_stack) {
    for (;;) {
        if (!task)
            task = take_next(worker);
        if (UNLIKELY(!task || !worker_is_wanted(worker))) {
            if (task)
                release(worker, task);
            worker_unlock(worker);
            return NULL;
        }
        if (UNLIKELY(task->needs_attention || task->affinity != worker->affinity)) {
            bool was_in_call = task->is_in_call;
            if (!attend(worker, task))
                task = NULL;
            if (!task || !was_in_call || sandbox_is_ending(task->sandbox))
                continue;
        }
        if (!task->is_in_call)
            break;
        if (!try_call(worker, task))
            task = NULL;
    }
    worker_unlock(worker);
    task->cpu.host_stack = host_stack;
    arch_unpark(&task->cpu);
    return task;
}

static __attribute__((noinline)) struct task *serve_slowly(struct worker *worker, struct task *task,
                                                           uint64_t host_stack) {
    return find_guest_to_resume(worker, task, host_stack);
}

struct task *serve_first(struct worker *worker) {
    PUBLISH(worker->system->busy_workers, PEEK(worker->system->busy_workers) + 1);
    worker_account(worker, NULL);
    worker->is_yielding = is_linked(&worker->in_idle_list);
    return serve_slowly(worker, NULL, 0);
}

static __attribute__((noinline)) struct task *serve_interruption(struct task *task) {
    worker_lock(task->worker);
    if (task->fault.number)
        handler_take_fault(task);
    if (task->cpu.resumes_fully && !task->fault.number)
        arch_settle(task);
    return serve_slowly(task->worker, task, task->cpu.host_stack);
}

// Its one array has a fixed size and a fixed index, and the check would wait for the write to %gs.
static __attribute__((noinline, no_stack_protector)) struct task *serve_call(struct task *task) {
    struct worker *worker = task->worker;
    worker_lock(worker);
    task->is_in_call = true;
    if (UNLIKELY(task->sandbox->tracer)) {
        lfi_event event = trace_event(task, LFI_EVENT_CALL);
        trace(task, &event);
    }
    return find_guest_to_resume(worker, task, task->cpu.host_stack);
}

// These calls share nothing with another task, and so need no lock.
static __attribute__((noinline)) struct task *serve_clock(struct task *task) {
    if (is_processor_clock((clockid_t)arch_call_argument(&task->cpu, 0)) ||
        protection_tracks_writes(task->memory))
        return serve_call(task);
    arch_set_result(&task->cpu, make_call(task, call_clock_gettime));
    return task;
}

struct task *serve(struct task *task, bool is_call) {
    if (UNLIKELY(!task->worker))
        return serve_library(task);
    if (UNLIKELY(!is_call))
        return serve_interruption(task);
    uint64_t number = task->sandbox->tracer ? SYS_read : arch_call_number(&task->cpu);
    if (number != SYS_getpid)
        return number == SYS_clock_gettime ? serve_clock(task) : serve_call(task);
    arch_set_result(&task->cpu, call_getpid(task, NULL));
    return task;
}
