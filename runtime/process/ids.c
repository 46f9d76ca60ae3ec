#include "process/ids.h"

#include "process/system.h"

enum { LAST_ID = 1 << 22 }; // the most that Linux allows

struct process *process_find(lfi_sandbox *sandbox, int id) {
    struct process *process = &sandbox->process;
    while (process && process->id != id)
        process = process->next;
    return process;
}

static struct task **place_of(struct system *system, int id) {
    struct task **place = &system->tasks_by_id[(unsigned)id % TASK_BUCKETS];
    while (*place && (*place)->id != id)
        place = &(*place)->next_by_id;
    return place;
}

struct task *task_find(lfi_sandbox *sandbox, int id) {
    if (!sandbox->system)
        return id == FIRST_PROCESS_ID ? &sandbox->task : NULL;
    return *place_of(sandbox->system, id);
}

void task_set_id(struct task *task, int id) {
    struct system *system = task->sandbox->system;
    struct task **place = place_of(system, task->id);
    if (*place == task)
        *place = task->next_by_id;
    task->id = id;
    task->next_by_id = NULL;
    if (id)
        *place_of(system, id) = task;
}

static bool is_in_use(lfi_sandbox *sandbox, int id) {
    for (const struct process *process = &sandbox->process; process; process = process->next)
        if (process->id == id || process->group == id || process->session == id)
            return true;
    return task_find(sandbox, id);
}

int new_id(lfi_sandbox *sandbox) {
    struct system *system = sandbox->system;
    do {
        system->has_reused_ids |= system->last_id == LAST_ID;
        system->last_id = system->last_id % LAST_ID + 1;
    } while (system->has_reused_ids && is_in_use(sandbox, system->last_id));
    return system->last_id;
}
