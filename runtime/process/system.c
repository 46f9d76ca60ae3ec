// A program's run, from its first task to the last trace of its processes.
#include "process/system.h"

#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "claim.h"
#include "error.h"
#include "process/ids.h"
#include "process/life.h"
#include "process/scheduler.h"
#include "process/slots.h"
#include "process/workers.h"
#include "trap.h"

static void init(struct system *system, lfi_sandbox *sandbox, struct worker *first) {
    *system = (struct system){.lock.bias = claim_has_barrier ? &first->user : NULL,
                              .sandbox = sandbox,
                              .watched_until = NEVER,
                              .next_timer = NEVER,
                              .workers = first,
                              .cores = 1,
                              .last_id = FIRST_PROCESS_ID};
    *first = (struct worker){.system = system, .thread = pthread_self()};
    list_init(&system->ready);
    list_init(&system->idle);
    list_init(&system->timers);
    wait_queue_init(&system->standing_still);
    wait_queue_init(&system->programs.loaded);
    for (size_t i = 0; i < FUTEX_BUCKETS; i++)
        wait_queue_init(&system->futexes[i]);
    if (sched_getaffinity(0, sizeof system->host_affinity, &system->host_affinity) == 0)
        system->cores = CPU_COUNT(&system->host_affinity);
}

static void begin(struct worker *worker, const char *const *arguments) {
    lfi_sandbox *sandbox = worker->system->sandbox;
    struct process *process = &sandbox->process;
    struct task *task = &sandbox->task;
    sandbox->system = worker->system;
    sandbox->budget.processes.used = sandbox->budget.threads.used = 1;
    wait_queue_init(&process->changes);
    list_init(&process->timers);
    process->has_executed = process->is_stop_unreported = process->has_news = false;
    task_set_id(task, FIRST_PROCESS_ID);
    task->memory->users = 1;
    task->worker = worker;
    worker->successor = task;
    process_set_command(task, command_new(NULL, arguments), arguments ? arguments[0] : NULL);
    terminal_begin_run(sandbox);
    mailbox_open(&sandbox->mailbox);
    is_kicked = task->needs_attention = true; // for signals that came before
}

// The other workers have gone, so this one takes each task in turn.
static void end_tasks(struct worker *worker) {
    lfi_sandbox *sandbox = worker->system->sandbox;
    for (struct process *process = &sandbox->process; process; process = process->next) {
        process->status = process->is_exiting ? process->status : SIGKILL;
        process->is_exiting = true;
        process->is_stopped = process->is_stop_unreported = false;
        process->parent = NULL;
        FOR_EACH (struct task, task, &process->tasks, in_process) {
            task_stop_waiting(task);
            list_remove(&task->in_ready_list);
            task->state = TASK_RUNNING;
            task->worker = NULL;
            task->is_dying = true;
        }
    }
    for (struct process *process = &sandbox->process; process;) {
        if (list_is_empty(&process->tasks)) {
            if (process != &sandbox->process)
                process_reap(process);
            process = sandbox->process.next;
            continue;
        }
        struct task *task = first_task(process);
        running = task;
        worker->task = task;
        task->worker = worker;
        task_end(task);
        process = &sandbox->process;
    }
}

static lfi_error *describe_ending(lfi_sandbox *sandbox) {
    if (sandbox->ending.kind == ENDED_BY_EXIT)
        return NULL;
    if (list_is_empty(&sandbox->process.tasks))
        return trap_refusal(sandbox);
    running = sandbox->culprit ? sandbox->culprit : first_task(&sandbox->process);
    return trap_describe(running);
}

static lfi_error *end(struct worker *worker) {
    struct system *system = worker->system;
    lfi_sandbox *sandbox = system->sandbox;
    mailbox_close(&sandbox->mailbox);
    workers_join(worker);
    lfi_error *error = describe_ending(sandbox);
    worker_lock(worker);
    end_tasks(worker);
    slots_shed(system);
    if (worker->affinity)
        worker_set_affinity(worker, 0);
    worker_unlock(worker);
    if (system->has_touched_pages && system->touched_pages >= 0)
        close(system->touched_pages);
    free(system->strings);
    terminal_end_run(sandbox);
    syscall(SYS_getpid); // a kick that is still pending is delivered as any call returns
    working_for = NULL;
    atomic_signal_fence(memory_order_seq_cst);
    is_kicked = false;
    sandbox->system = NULL;
    sandbox->culprit = NULL;
    sandbox->task.memory = &sandbox->memory;
    sandbox->task.affinity = 0;
    arch_init(&sandbox->task.cpu, &sandbox->memory);
    address_space_bill(&sandbox->memory);
    return error;
}

lfi_error *system_run(lfi_sandbox *sandbox, const char *const *arguments) {
    struct system system;
    struct worker first;
    init(&system, sandbox, &first);
    working_for = sandbox;
    begin(&first, arguments);
    worker_work(&first);
    return end(&first);
}
