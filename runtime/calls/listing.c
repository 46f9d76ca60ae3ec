// Listing a directory.
#include <dirent.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>

#include "calls/calls.h"
#include "files/devices.h"
#include "files/proc.h"

enum { DOT_ENTRIES = 2 };

static bool find_descriptor(const struct descriptor_table *table, size_t *number,
                            char name[NAME_MAX + 1]) {
    for (; *number < (size_t)table->capacity; ++*number)
        if (table->entries[*number].file)
            return snprintf(name, NAME_MAX + 1, "%zu", *number);
    return false;
}

// Names the first entry from *position on, and moves there. Returns false past the last.
static bool find_entry(const struct process *process, const char *directory, size_t *position,
                       struct dirent64 *entry) {
    bool has_descriptors =
        strcmp(directory, DESCRIPTOR_DIRECTORY) == 0 || proc_lists_descriptors(process, directory);
    if (*position < DOT_ENTRIES || !(has_descriptors || is_in_proc(&process->files, directory))) {
        const char *name;
        size_t length = namespace_virtual_entry(&process->files, directory, *position, &name);
        if (length > 0)
            memcpy(entry->d_name, name, length < NAME_MAX ? length : NAME_MAX);
        entry->d_type = strcmp(directory, "/dev") == 0 ? DT_UNKNOWN : DT_DIR;
        return length > 0;
    }
    size_t index = *position - DOT_ENTRIES;
    bool is_found = has_descriptors ? find_descriptor(&process->descriptors, &index, entry->d_name)
                                    : proc_find_entry(process, directory, &index, entry->d_name);
    *position = index + DOT_ENTRIES;
    return is_found;
}

static long list_virtual_directory(struct task *task, struct open_file *file, lfi_ptr buffer,
                                   uint32_t capacity) {
    for (uint32_t used = 0;; file->position++) {
        struct dirent64 entry;
        memset(&entry, 0, sizeof entry);
        if (!find_entry(task->process, file->directory, &file->position, &entry))
            return used;
        size_t size = align_up(offsetof(struct dirent64, d_name) + strlen(entry.d_name) + 1,
                               sizeof(uint64_t));
        if (size > capacity - used)
            return used ? (long)used : -EINVAL;
        entry.d_ino = entry.d_off = (off_t)file->position + 1;
        entry.d_reclen = size;
        if (guest_write(task, (lfi_ptr){buffer.bits + used}, &entry, size) != 0)
            return -EFAULT;
        used += size;
    }
}

DEFINE_CALL(getdents64) {
    struct open_file *file = call_file(task, arg[0].integer);
    if (!file || !file->directory)
        return file ? -ENOTDIR : -EBADF;
    uint32_t capacity = arg[2].word;
    void *buffer = guest_range_to_fill(task, arg[1].pointer, capacity);
    if (!buffer)
        return -EFAULT;
    if (file->kind == FILE_VIRTUAL)
        return list_virtual_directory(task, file, arg[1].pointer, capacity);
    return host_call(task, SYS_getdents64, file->host, (long)buffer, capacity);
}
