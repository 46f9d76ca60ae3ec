// New threads and processes.
#include <sched.h>
#include <string.h>

#include "calls/calls.h"
#include "memory/races.h"
#include "process/life.h"
#include "process/scheduler.h"
#include "process/slots.h"

enum {
    THREAD_FLAGS = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD,
    PROCESS_FLAGS = CLONE_VM | CLONE_VFORK | CSIGNAL,
    EITHER_FLAGS =
        CLONE_SYSVSEM | CLONE_DETACHED | CLONE_SETTLS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID,
};

static bool are_served(uint64_t flags) {
    flags &= ~(uint64_t)EITHER_FLAGS;
    return flags == THREAD_FLAGS ||
           (!(flags & ~(uint64_t)PROCESS_FLAGS) && (flags & CSIGNAL) <= LAST_SIGNAL);
}

// A copy of the memory ----------------------------------------------------------------------------

static void thaw(struct task *task) {
    task->memory->freezer = NULL;
    task->call.clean_up = NULL;
    wait_queue_wake(&task->sandbox->system->standing_still);
}

// Returns whether the other tasks in its memory stand still by now.
static bool freeze(struct task *task) {
    bool are_still = true;
    task->memory->freezer = task;
    task->call.clean_up = thaw;
    for (struct process *process = &task->sandbox->process; process; process = process->next) {
        FOR_EACH (struct task, other, &process->tasks, in_process) {
            if (other == task || other->memory != task->memory)
                continue;
            other->needs_attention = true;
            if (!task_is_still(other)) {
                task_wake(other);
                are_still = false;
            }
        }
    }
    return are_still;
}

static long copy_memory(struct task *task, struct address_space **copy) {
    if (task->memory->users > 1 && !freeze(task))
        return task_wait_firmly(task, NULL);
    int error = slots_take_copy(task, copy);
    if (task->memory->freezer)
        thaw(task);
    // A signal that is killing its whole group must not leave a new member behind.
    signals_next_handled(task);
    if (error || !(task->is_dying || task->process->is_exiting))
        return error;
    slots_discard(*copy);
    return -EINTR;
}

// The same memory ---------------------------------------------------------------------------------

// The parent of a vfork stands still until its child has left. But a grandparent goes on as soon as
// the parent is killed, so a second vfork in one slot is a race like any other.
static long share_memory(struct task *task, uint64_t flags) {
    bool takes_turns = (flags & CLONE_VFORK) && task->memory->users == 1;
    return takes_turns || races_allow(task->memory, true) ? 0 : -EAGAIN;
}

static void forget_child(struct task *task) {
    struct process *child = task->call.state;
    if (child)
        child->vfork_parent = NULL;
}

static long wait_for_child(struct task *task) {
    return task->call.state ? task_wait_firmly(task, NULL) : (long)task->call.progress;
}

// -------------------------------------------------------------------------------------------------

static void inherit(struct task *child, struct task *parent, const call_argument *arg) {
    uint64_t flags = arg[0].word;
    arch_park(&parent->cpu);
    arch_init(&child->cpu, child->memory);
    arch_clone(&child->cpu, &parent->cpu);
    arch_set_result(&child->cpu, 0);
    if (arg[1].word)
        child->cpu.registers[ARCH_STACK_POINTER] = child->cpu.base + (uint32_t)arg[1].word;
    if (flags & CLONE_SETTLS)
        arch_set_thread_pointer(&child->cpu, arg[ARCH_CLONE_THREAD_POINTER].word);
    if (flags & CLONE_CHILD_CLEARTID)
        child->clear_on_exit = arg[ARCH_CLONE_CHILD_ID].pointer;
    child->signals.blocked = parent->signals.blocked;
    if ((flags & (CLONE_VM | CLONE_VFORK)) != CLONE_VM)
        child->signals.stack = parent->signals.stack;
    child->affinity = parent->affinity;
    child->needs_attention = true;
    memcpy(child->name, parent->name, sizeof child->name);
}

static int start_child(struct task *task, struct address_space *memory, const call_argument *arg,
                       struct task **result) {
    uint64_t flags = arg[0].word;
    struct process *process = task->process;
    struct task *child;
    int error = task_new(task->sandbox, &child);
    if (error)
        return error;
    if (!(flags & CLONE_THREAD)) {
        error = process_new(task->process, &process);
        if (error) {
            task_free(child);
            return error;
        }
        process->exit_signal = (int)(flags & CSIGNAL);
    }
    task_join(child, process, memory);
    inherit(child, task, arg);
    if (flags & CLONE_PARENT_SETTID)
        guest_write(task, arg[2].pointer, &child->id, sizeof child->id);
    scheduler_make_ready(task->sandbox->system, child);
    *result = child;
    return 0;
}

DEFINE_CALL(clone) {
    uint64_t flags = arg[0].word;
    const struct budget *budget = &task->sandbox->budget;
    if (task->call.progress)
        return wait_for_child(task);
    if (!are_served(flags))
        return -EINVAL;
    if (!(flags & CLONE_VM) && module_is_stores_only(task->memory->module))
        return -ENOSYS;
    if (!allowance_has(&budget->threads, 1) ||
        (!(flags & CLONE_THREAD) && !allowance_has(&budget->processes, 1)))
        return -EAGAIN;
    struct address_space *memory = task->memory;
    long error = flags & CLONE_VM ? share_memory(task, flags) : copy_memory(task, &memory);
    if (error)
        return error;
    struct task *child;
    error = start_child(task, memory, arg, &child);
    if (error && memory != task->memory)
        slots_discard(memory);
    if (error || !(flags & CLONE_VFORK))
        return error ? error : child->id;
    child->process->vfork_parent = task;
    task->call.progress = child->id;
    task->call.state = child->process;
    task->call.clean_up = forget_child;
    return wait_for_child(task);
}
