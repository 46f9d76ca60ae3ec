#include "files/proc.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "files/devices.h"
#include "files/guest_path.h"
#include "files/proc_text.h"
#include "sandbox.h"

// What a process's directory holds.
static const struct entry {
    const char *path;
    mode_t mode;
    proc_writer *write;
} entries[] = {
    {"/cmdline", S_IFREG | 0444, proc_write_arguments},
    {"/comm", S_IFREG | 0444, proc_write_name},
    {"/exe", S_IFLNK | ACCESSPERMS, NULL},
    {"/fd", S_IFDIR | 0555, NULL},
    {"/stat", S_IFREG | 0444, proc_write_stat},
    {"/status", S_IFREG | 0444, proc_write_status},
};
enum { ENTRY_COUNT = sizeof entries / sizeof *entries };

// /proc/PROCESS/ENTRY/REST, or the start of it.
struct node {
    struct process *process;
    const struct entry *entry;
    const char *rest;
};

static bool is_shown(const struct entry *entry, const struct process *process,
                     const struct process *asker) {
    if (S_ISLNK(entry->mode))
        return process->command.path;
    return !S_ISDIR(entry->mode) || process == asker;
}

static bool parse(const struct process *asker, const char *path, struct node *node) {
    *node = (struct node){.rest = path_under(path, PROC_DIRECTORY)};
    if (!node->rest || !node->rest[0])
        return node->rest;
    int id = path_next_number(&node->rest);
    node->process = id > 0 ? process_find(asker->sandbox, id) : NULL;
    if (!node->process || !node->rest[0])
        return node->process;
    for (size_t i = 0; i < ENTRY_COUNT; i++) {
        const char *rest = path_under(node->rest, entries[i].path);
        if (rest) {
            *node = (struct node){node->process, &entries[i], rest};
            return is_shown(node->entry, node->process, asker);
        }
    }
    return false;
}

bool is_in_proc(const struct namespace *files, const char *path) {
    const char *rest = path_under(path, PROC_DIRECTORY);
    return rest &&
           (!rest[0] || (rest[1] >= '0' && rest[1] <= '9') || path_under(path, PROC_SELF)) &&
           !namespace_leads_to_grant(files, PROC_DIRECTORY);
}

int proc_locate(const struct process *asker, const char *path, struct stat *status,
                int *descriptor) {
    namespace_virtual_status(path, status);
    const char *after_self = path_under(path, PROC_SELF);
    if (after_self) {
        status->st_mode = S_IFLNK | ACCESSPERMS;
        return after_self[0] ? -ELOOP : 0;
    }
    struct node node;
    if (!parse(asker, path, &node))
        return -ENOENT;
    if (node.process) {
        status->st_uid = geteuid();
        status->st_gid = getegid();
    }
    if (node.entry)
        status->st_mode = node.entry->mode;
    if (!node.rest[0])
        return 0;
    return S_ISDIR(status->st_mode) ? devices_locate_descriptor(path, node.rest, status, descriptor)
                                    : -ENOTDIR;
}

int proc_read_link(const struct process *asker, const char *path, char target[PATH_MAX]) {
    if (strcmp(path, PROC_SELF) == 0)
        return snprintf(target, PATH_MAX, "%d", asker->id);
    struct node node;
    if (!parse(asker, path, &node) || !node.entry)
        return -ENOENT; // the process has gone
    return snprintf(target, PATH_MAX, "%s", node.process->command.path);
}

int proc_open(struct task *task, const char *path, const struct stat *status,
              struct open_file **result) {
    struct node node;
    if (!parse(task->process, path, &node) || !node.entry || !node.entry->write)
        return -ENOENT; // the process has gone
    return proc_text_open(task, status, node.entry->write, node.process, result);
}

bool proc_lists_descriptors(const struct process *asker, const char *directory) {
    struct node node;
    return is_in_proc(&asker->files, directory) && parse(asker, directory, &node) && node.entry;
}

// Entry 0 is "self". The index of any other is its id, so that none is missed as others come and
// go.
static bool find_process(lfi_sandbox *sandbox, size_t *index, char name[NAME_MAX + 1]) {
    if (*index == 0)
        return snprintf(name, NAME_MAX + 1, "self");
    size_t lowest = SIZE_MAX;
    for (const struct process *process = &sandbox->process; process; process = process->next)
        if ((size_t)process->id >= *index && (size_t)process->id < lowest)
            lowest = process->id;
    if (lowest == SIZE_MAX)
        return false;
    *index = lowest;
    return snprintf(name, NAME_MAX + 1, "%zu", lowest);
}

bool proc_find_entry(const struct process *asker, const char *directory, size_t *index,
                     char name[NAME_MAX + 1]) {
    struct node node;
    if (!parse(asker, directory, &node))
        return false;
    if (!node.process)
        return find_process(asker->sandbox, index, name);
    for (; *index < ENTRY_COUNT; ++*index)
        if (is_shown(&entries[*index], node.process, asker))
            return snprintf(name, NAME_MAX + 1, "%s", entries[*index].path + 1);
    return false;
}
