#include "files/proc_text.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "calls/calls.h"
#include "process/life.h"

// What they say -----------------------------------------------------------------------------------

struct summary {
    const char *name;
    const char *state;
    int parent;
    int threads;
    uint64_t bytes;
    struct task_signals signals;
};

static struct summary summarize(struct process *process) {
    struct summary summary = {.name = "", .state = "Z (zombie)"};
    if (process->id != FIRST_PROCESS_ID)
        summary.parent = process->parent ? process->parent->id : FIRST_PROCESS_ID;
    if (list_is_empty(&process->tasks))
        return summary;
    const struct task *first = first_task(process);
    summary.name = first->name;
    summary.bytes = first->memory->regions.charged;
    summary.signals = first->signals;
    summary.state = "S (sleeping)";
    FOR_EACH (struct task, task, &process->tasks, in_process) {
        summary.threads++;
        if (task->state != TASK_WAITING)
            summary.state = "R (running)";
    }
    if (process->is_stopped)
        summary.state = "T (stopped)";
    return summary;
}

size_t proc_write_arguments(struct process *process, char text[MAX_COMMAND_SIZE]) {
    if (process->command.size > 0)
        memcpy(text, process->command.arguments, process->command.size);
    return process->command.size;
}

size_t proc_write_name(struct process *process, char text[MAX_COMMAND_SIZE]) {
    return snprintf(text, MAX_COMMAND_SIZE, "%s\n", summarize(process).name);
}

size_t proc_write_stat(struct process *process, char text[MAX_COMMAND_SIZE]) {
    const int64_t tick = NANOSECONDS_PER_SECOND / CLOCK_TICKS_PER_SECOND;
    struct summary summary = summarize(process);
    return snprintf(text, MAX_COMMAND_SIZE,
                    "%d (%s) %c %d %d %d 0 -1 0 0 0 0 0 %" PRId64 " 0 %" PRId64
                    " 0 20 0 %d 0 0 %" PRIu64
                    " 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0 0\n",
                    process->id, summary.name, summary.state[0], summary.parent, process->group,
                    process->session, process_time(process) / tick,
                    process->time_of_children / tick, summary.threads, summary.bytes);
}

size_t proc_write_status(struct process *process, char text[MAX_COMMAND_SIZE]) {
    struct summary summary = summarize(process);
    unsigned user = geteuid(), group = getegid();
    return snprintf(text, MAX_COMMAND_SIZE,
                    "Name:\t%s\nState:\t%s\nTgid:\t%d\nPid:\t%d\nPPid:\t%d\n"
                    "Uid:\t%u\t%u\t%u\t%u\nGid:\t%u\t%u\t%u\t%u\n"
                    "VmSize:\t%8" PRIu64 " kB\nThreads:\t%d\n"
                    "SigPnd:\t%016" PRIx64 "\nShdPnd:\t%016" PRIx64 "\nSigBlk:\t%016" PRIx64 "\n"
                    "SigIgn:\t%016" PRIx64 "\nSigCgt:\t%016" PRIx64 "\n",
                    summary.name, summary.state, process->id, process->id, summary.parent, user,
                    user, user, user, group, group, group, group, summary.bytes / KIB,
                    summary.threads, summary.signals.pending.set, process->signals.pending.set,
                    summary.signals.blocked, process->signals.ignored, process->signals.handled);
}

// Reading them ------------------------------------------------------------------------------------

struct text {
    struct stat status;
    struct stream_buffer buffer;
    char bytes[MAX_COMMAND_SIZE];
};

static long transfer(struct task *task, struct open_file *file, enum direction direction,
                     const struct guest_iovec *ranges, int count) {
    struct text *text = file->object;
    return stream_buffer_transfer(task, &text->buffer, direction, ranges, count);
}

static void get_status(const struct open_file *file, struct stat *status) {
    memcpy(status, &((const struct text *)file->object)->status, sizeof *status);
}

static void release(struct open_file *file) {
    free(file->object);
}

static const struct file_type text_type = {
    .transfer = transfer, .status = get_status, .release = release};

int proc_text_open(struct task *task, const struct stat *status, proc_writer *write,
                   struct process *process, struct open_file **result) {
    struct text *text = malloc(sizeof *text);
    if (!text || open_file_new(task->sandbox, FILE_OTHER, -1, result) != 0) {
        free(text);
        return -ENOMEM;
    }
    memcpy(&text->status, status, sizeof *status);
    text->buffer =
        (struct stream_buffer){.bytes = text->bytes, .size = write(process, text->bytes)};
    (*result)->type = &text_type;
    (*result)->object = text;
    return open_file_charge(*result, sizeof *text);
}
