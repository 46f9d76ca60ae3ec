// The machine as a guest sees it: its name, its limits and its cores.
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "calls/calls.h"
#include "process/life.h"
#include "process/scheduler.h"

DEFINE_CALL(uname) {
    static const struct utsname names = {.sysname = "Linux",
                                         .nodename = "sandbox",
                                         .release = "5.6.0",
                                         .version = "LFI",
                                         .machine = ARCH_NAME};
    return guest_write(task, arg[0].pointer, &names, sizeof names);
}

// Not through the C library, which may fill the buffer itself and would fault on a bad one.
DEFINE_CALL(getrandom) {
    void *buffer = guest_range_to_fill(task, arg[0].pointer, arg[1].word);
    return buffer ? host_call(task, SYS_getrandom, (long)buffer, arg[1].offset, arg[2].integer)
                  : -EFAULT;
}

// Limits ------------------------------------------------------------------------------------------

static rlim_t hard_limit_on(const struct budget *budget, int resource) {
    switch (resource) {
    case RLIMIT_STACK:
        return STACK_SIZE;
    case RLIMIT_NOFILE:
        return budget->descriptors.limit;
    case RLIMIT_NPROC:
        return budget->processes.limit;
    case RLIMIT_AS:
        return SLOT_SIZE;
    case RLIMIT_DATA:
        return budget->bytes.limit;
    case RLIMIT_CORE:
        return 0;
    case RLIMIT_FSIZE: {
        struct rlimit host;
        return getrlimit(RLIMIT_FSIZE, &host) == 0 ? host.rlim_cur : RLIM_INFINITY;
    }
    default:
        return RLIM_INFINITY;
    }
}

// The one limit that a process can change is the soft one on descriptors.
DEFINE_CALL(prlimit64) {
    struct process *process =
        arg[0].integer ? process_find(task->sandbox, arg[0].integer) : task->process;
    int resource = arg[1].integer;
    if (!process)
        return -ESRCH;
    if (resource < 0 || resource >= RLIM_NLIMITS)
        return -EINVAL;
    rlim_t hard = hard_limit_on(&task->sandbox->budget, resource);
    bool can_change = resource == RLIMIT_NOFILE && task->sandbox->system;
    struct rlimit limit = {can_change ? (rlim_t)process->descriptors.limit : hard, hard}, wanted;
    if (arg[2].word) {
        if (guest_read(task, &wanted, arg[2].pointer, sizeof wanted) != 0)
            return -EFAULT;
        if (wanted.rlim_cur > wanted.rlim_max)
            return -EINVAL;
        if (wanted.rlim_max != hard || (!can_change && wanted.rlim_cur != hard))
            return -EPERM;
        if (can_change)
            process->descriptors.limit = (int)wanted.rlim_cur;
    }
    return guest_write_optional(task, arg[3].pointer, &limit, sizeof limit);
}

// The C library's sysconf assumes that this call cannot fail.
DEFINE_CALL(sysinfo) {
    const struct budget *budget = &task->sandbox->budget;
    struct sysinfo info;
    memset(&info, 0, sizeof info); // it has padding
    uint64_t most = SLOT_SIZE * budget->processes.limit;
    info.totalram = budget->bytes.limit < most ? budget->bytes.limit : most;
    info.freeram = info.totalram > budget->bytes.used ? info.totalram - budget->bytes.used : 0;
    info.mem_unit = 1;
    info.procs = task->sandbox->system ? budget->threads.used : 1;
    return guest_write(task, arg[0].pointer, &info, sizeof info);
}

// Cores -------------------------------------------------------------------------------------------

// A process's id also names it once its first thread has ended.
static struct task *named(struct task *task, int id) {
    if (!id)
        return task;
    struct task *found = task_find(task->sandbox, id);
    struct process *process = found ? NULL : process_find(task->sandbox, id);
    return process && !list_is_empty(&process->tasks) ? first_task(process) : found;
}

static uint64_t all_cores(const lfi_sandbox *sandbox) {
    int cores = sandbox->system ? sandbox->system->cores : 1;
    return cores < MAX_CORES ? (UINT64_C(1) << cores) - 1 : UINT64_MAX;
}

DEFINE_CALL(sched_getaffinity) {
    const struct task *target = named(task, arg[0].integer);
    if (!target)
        return -ESRCH;
    uint64_t cores = target->affinity ? target->affinity : all_cores(task->sandbox);
    if (arg[1].word < sizeof cores)
        return -EINVAL;
    int error = guest_write(task, arg[2].pointer, &cores, sizeof cores);
    return error ? error : (long)sizeof cores;
}

DEFINE_CALL(sched_setaffinity) {
    struct task *target = named(task, arg[0].integer);
    uint64_t cores = 0, size = arg[1].word < sizeof cores ? arg[1].word : sizeof cores;
    if (guest_read(task, &cores, arg[2].pointer, size) != 0)
        return -EFAULT;
    cores &= all_cores(task->sandbox);
    if (!target || !cores)
        return target ? -EINVAL : -ESRCH;
    target->affinity = cores == all_cores(task->sandbox) ? 0 : cores;
    task_alert(target);
    return 0;
}

// Every task has the ordinary priority, which this call gives as 20.
DEFINE_CALL(getpriority) {
    int which = arg[0].integer, id = arg[1].integer;
    if (which < PRIO_PROCESS || which > PRIO_USER)
        return -EINVAL;
    bool exists = !id || (which == PRIO_PROCESS && named(task, id)) ||
                  (which == PRIO_PGRP && process_in_group(task->sandbox, id)) ||
                  (which == PRIO_USER && (uid_t)id == geteuid());
    return exists ? PRIO_MAX : -ESRCH;
}

static long yield_to(struct worker *worker, struct task *ready) {
    scheduler_reserve(worker, ready);
    worker->successor = ready;
    worker->is_yielding = true;
    return 0;
}

DEFINE_CALL(sched_yield) {
    const struct system *system = task->sandbox->system;
    if (!system || list_is_empty(&system->ready))
        return UNLOCKED(task, sched_yield());
    return yield_to(task->worker, scheduler_first_ready(system));
}

DEFINE_CALL(lfi_yield) {
    struct task *target = arg[0].integer > 0 ? named(task, arg[0].integer) : NULL;
    if (!target)
        return -ESRCH;
    if (target->state == TASK_READY)
        return yield_to(task->worker, target);
    task->worker->is_yielding = target != task && target->state == TASK_RUNNING;
    return target == task ? 0 : -EAGAIN;
}
