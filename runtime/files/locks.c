#include "files/locks.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "calls/calls.h"
#include "files/opening.h"

// A description through which a process takes its locks on one file. It has a second only if the
// first lacks the access for a lock.
struct lock_holder {
    struct lock_holder *next;
    struct open_file *description; // a reference
    int users;                     // calls that have let go of the sandbox's lock
};

// In a process's tree of them, since each close looks its file up.
struct locked_file {
    struct file_id id; // first, as the key
    struct lock_holder *holders;
};

static int compare_ids(const void *a, const void *b) {
    return memcmp(a, b, sizeof(struct file_id));
}

static struct locked_file *find_file(const struct descriptor_table *table, struct file_id id) {
    struct locked_file **node = tfind(&id, &table->locked_files, compare_ids);
    return node ? *node : NULL;
}

// NULL for want of memory.
static struct locked_file *ensure_file(struct descriptor_table *table, struct file_id id) {
    struct locked_file *file = find_file(table, id);
    if (file)
        return file;
    file = malloc(sizeof *file);
    if (!file)
        return NULL;
    *file = (struct locked_file){.id = id};
    if (tsearch(file, &table->locked_files, compare_ids))
        return file;
    free(file);
    return NULL;
}

// Owners ------------------------------------------------------------------------------------------

static bool can_take(const struct open_file *file, int type) {
    return type == F_UNLCK || file_allows(file, type == F_WRLCK ? WRITING : READING);
}

// Gives a reference to a description of `file` that had no owner.
static int take_description(struct task *task, struct open_file *file, struct open_file **result) {
    if (file->has_lock_owner) {
        int host = reopen_granted(task, file, file->access_mode);
        if (host < 0 || open_file_new(task->sandbox, FILE_GRANTED, host, result) != 0)
            return host == -EINTR ? host : -ENOLCK;
        (*result)->access_mode = file->access_mode;
        (*result)->id = file->id;
    } else {
        file->references++;
        *result = file;
    }
    (*result)->has_lock_owner = true;
    return 0;
}

static void give_up(struct open_file *description) {
    description->has_lock_owner = false;
    open_file_release(description);
}

static struct lock_holder *first_holder(const struct descriptor_table *table, struct file_id id) {
    const struct locked_file *file = find_file(table, id);
    return file ? file->holders : NULL;
}

#define FOR_EACH_HOLDER(table, id)                                                                 \
    for (struct lock_holder *holder = first_holder(table, id); holder; holder = holder->next)

// The first that can take a lock of this type on the file.
static struct lock_holder *find_holder(const struct descriptor_table *table, struct file_id id,
                                       int type) {
    FOR_EACH_HOLDER(table, id) {
        if (can_take(holder->description, type))
            return holder;
    }
    return NULL;
}

// Afterwards find_holder finds one.
static int ensure_holder(struct task *task, struct open_file *file, int type) {
    struct descriptor_table *table = &task->process->descriptors;
    if (find_holder(table, file->id, type))
        return 0;
    struct open_file *description;
    int error = take_description(task, file, &description);
    if (error)
        return error;
    bool is_too_late = find_holder(table, file->id, type); // another thread made one
    struct lock_holder *holder = is_too_late ? NULL : malloc(sizeof *holder);
    struct locked_file *locked = holder ? ensure_file(table, file->id) : NULL;
    if (!locked) {
        free(holder);
        give_up(description);
        return is_too_late ? 0 : -ENOLCK;
    }
    *holder = (struct lock_holder){locked->holders, description, 0};
    locked->holders = holder;
    return 0;
}

static int ensure_own_locks(struct task *task, struct open_file *file) {
    struct open_file *description = NULL;
    int error = file->own_locks ? 0 : take_description(task, file, &description);
    if (description && file->own_locks) {
        give_up(description);
    } else if (description) {
        file->own_locks = description;
        file->references -= description == file; // or it would never go
    }
    return error;
}

// The process whose own description does not see the lock. The host's processes have no name here,
// and no more has a range that several hold.
static int find_owner(lfi_sandbox *sandbox, struct file_id id, const struct flock *lock) {
    for (struct process *process = &sandbox->process; process; process = process->next) {
        FOR_EACH_HOLDER(&process->descriptors, id) {
            struct flock probe = {F_WRLCK, SEEK_SET, lock->l_start, lock->l_len, 0};
            if (fcntl(holder->description->host, F_OFD_GETLK, &probe) == 0 &&
                probe.l_type == F_UNLCK)
                return process->id;
        }
    }
    return -1;
}

// Locking -----------------------------------------------------------------------------------------

static long call_host(struct task *task, const struct open_file *description, int command,
                      struct flock *lock) {
    return host_call_with(task, command == F_OFD_SETLKW,
                          (const long[7]){SYS_fcntl, description->host, command, (long)lock});
}

static long unlock(const struct descriptor_table *table, struct file_id id, struct flock *range) {
    FOR_EACH_HOLDER(table, id) {
        if (fcntl(holder->description->host, F_OFD_SETLK, range) != 0)
            return -errno;
    }
    return 0;
}

static long apply_for_process(struct task *task, int number, struct open_file *file, int command,
                              struct flock *lock) {
    struct descriptor_table *table = &task->process->descriptors;
    lock->l_pid = 0;
    if (command != F_OFD_GETLK && lock->l_type == F_UNLCK)
        return unlock(table, file->id, lock);
    int type = command == F_OFD_GETLK ? F_UNLCK : lock->l_type;
    long result = can_take(file, type) ? ensure_holder(task, file, type) : -EBADF;
    if (result)
        return result;
    struct lock_holder *holder = find_holder(table, file->id, type);
    holder->users++;
    result = call_host(task, holder->description, command, lock);
    holder->users--;
    if (descriptors_get(table, number) == file)
        return result;
    locks_release(table, file->id); // another thread has closed it, and so nothing else would
    return -EBADF;
}

static long apply_for_file(struct task *task, struct open_file *file, int command,
                           struct flock *lock) {
    int error = ensure_own_locks(task, file);
    return error ? error : call_host(task, file->own_locks, command, lock);
}

static int host_command(int command) {
    if (command == F_GETLK || command == F_SETLK)
        return command == F_GETLK ? F_OFD_GETLK : F_OFD_SETLK;
    return command == F_SETLKW ? F_OFD_SETLKW : command;
}

long locks_apply(struct task *task, int number, struct open_file *file, int command,
                 struct flock *lock) {
    struct flock asked = *lock;
    if (asked.l_whence == SEEK_CUR) { // another description has another position
        off_t position = UNLOCKED(task, lseek(file->host, 0, SEEK_CUR));
        asked.l_whence = SEEK_SET;
        if (__builtin_add_overflow(asked.l_start, position, &asked.l_start))
            return -EOVERFLOW;
    }
    long result = host_command(command) == command
                      ? apply_for_file(task, file, command, &asked)
                      : apply_for_process(task, number, file, host_command(command), &asked);
    if (result || host_command(command) != F_OFD_GETLK)
        return result;
    lock->l_type = asked.l_type;
    if (asked.l_type != F_UNLCK) {
        lock->l_whence = asked.l_whence;
        lock->l_start = asked.l_start;
        lock->l_len = asked.l_len;
        lock->l_pid = find_owner(task->sandbox, file->id, lock);
    }
    return 0;
}

void locks_release(struct descriptor_table *table, struct file_id id) {
    struct locked_file *file = find_file(table, id);
    if (!file)
        return;
    unlock(table, id, &(struct flock){.l_type = F_UNLCK, .l_whence = SEEK_SET});
    for (struct lock_holder **link = &file->holders, *holder; (holder = *link);) {
        if (holder->users) {
            link = &holder->next;
            continue;
        }
        *link = holder->next;
        give_up(holder->description);
        free(holder);
    }
    if (!file->holders) {
        tdelete(file, &table->locked_files, compare_ids);
        free(file);
    }
}
