// Who a guest is: its process, group, session, user and name.
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "calls/calls.h"

DEFINE_CALL(getpid) {
    return task->process->id;
}

DEFINE_CALL(gettid) {
    return task->id;
}

DEFINE_CALL(getppid) {
    const struct process *process = task->process;
    if (process->parent)
        return process->parent->id;
    return process->id == FIRST_PROCESS_ID ? 0 : FIRST_PROCESS_ID;
}

// Groups and sessions -----------------------------------------------------------------------------

static struct process *named(struct task *task, int id) {
    return id ? process_find(task->sandbox, id) : task->process;
}

DEFINE_CALL(getpgid) {
    const struct process *process = named(task, arg[0].integer);
    return process ? process->group : -ESRCH;
}

DEFINE_CALL(getsid) {
    const struct process *process = named(task, arg[0].integer);
    return process ? process->session : -ESRCH;
}

// The first process stands for a shell's job, which leads its group but not its session.
DEFINE_CALL(setpgid) {
    struct process *self = task->process, *process = named(task, arg[0].integer);
    if (arg[1].integer < 0)
        return -EINVAL;
    if (!process || (process != self && process->parent != self))
        return -ESRCH;
    if (process != self && process->session == self->session && process->has_executed)
        return -EACCES;
    int group = arg[1].integer ? arg[1].integer : process->id;
    const struct process *member =
        group == process->id ? process : process_in_group(task->sandbox, group);
    if (process->session != self->session || !member || member->session != self->session ||
        (process->session == process->id && process->id != FIRST_PROCESS_ID))
        return -EPERM;
    process->group = group;
    return 0;
}

DEFINE_CALL(setsid) {
    struct process *process = task->process;
    if (process->session == process->id || process_in_group(task->sandbox, process->id))
        return -EPERM;
    process->has_no_terminal = true;
    return process->group = process->session = process->id;
}

// Users -------------------------------------------------------------------------------------------

// The host's ids, so that the guest owns the files that it creates. It can take no others.
DEFINE_CALL(geteuid) {
    return geteuid();
}

DEFINE_CALL(getuid) {
    return geteuid();
}

DEFINE_CALL(getegid) {
    return getegid();
}

DEFINE_CALL(getgid) {
    return getegid();
}

static long write_three(struct task *task, const call_argument *arg, uint32_t id) {
    int error = 0;
    for (int i = 0; !error && i < 3; i++)
        error = guest_write(task, arg[i].pointer, &id, sizeof id);
    return error;
}

DEFINE_CALL(getresuid) {
    return write_three(task, arg, geteuid());
}

DEFINE_CALL(getresgid) {
    return write_three(task, arg, getegid());
}

static long keep(uint32_t id, const call_argument *arg, int count) {
    for (int i = 0; i < count; i++)
        if ((uint32_t)arg[i].integer != id && (arg[i].integer != -1 || count == 1))
            return -EPERM;
    return 0;
}

DEFINE_CALL(setuid) {
    return keep(geteuid(), arg, 1);
}

DEFINE_CALL(setreuid) {
    return keep(geteuid(), arg, 2);
}

DEFINE_CALL(setresuid) {
    return keep(geteuid(), arg, 3);
}

DEFINE_CALL(setgid) {
    return keep(getegid(), arg, 1);
}

DEFINE_CALL(setregid) {
    return keep(getegid(), arg, 2);
}

DEFINE_CALL(setresgid) {
    return keep(getegid(), arg, 3);
}

DEFINE_CALL(getgroups) {
    if (arg[0].integer < 0)
        return -EINVAL;
    void *groups = guest_range_to_fill(task, arg[1].pointer, arg[0].integer * sizeof(gid_t));
    return groups ? host_result(syscall(SYS_getgroups, arg[0].integer, groups)) : -EFAULT;
}

// Names -------------------------------------------------------------------------------------------

DEFINE_CALL(prctl) {
    if (arg[0].integer == PR_GET_NAME)
        return guest_write(task, arg[1].pointer, task->name, sizeof task->name);
    if (arg[0].integer != PR_SET_NAME)
        return -EINVAL;
    char name[sizeof task->name] = "";
    if (guest_read_string(task, name, arg[1].pointer, sizeof name - 1) == -EFAULT)
        return -EFAULT;
    strncpy(task->name, name, sizeof task->name);
    return 0;
}
