// Open files, and a process's table of them. Guest numbers have nothing to do with the host's.
#ifndef LFI_DESCRIPTORS_H
#define LFI_DESCRIPTORS_H

#include <fcntl.h>

#include "files/namespace.h"
#include "files/stream_buffer.h"
#include "files/transfer.h"
#include "process/waiting.h"

enum file_kind {
    FILE_STREAM,  // lent by the host. It has no path, so nothing can be reached through it
    FILE_BUFFER,  // a standard stream in the host's memory, with no host descriptor
    FILE_GRANTED, // opened in a grant
    FILE_VIRTUAL, // a virtual directory, with no host descriptor
    FILE_OTHER,   // a pipe, a socket and so on: its `type` says
};

struct open_file;

// What a FILE_OTHER does. Where one of these is NULL, its host descriptor serves, if it has one.
struct file_type {
    long (*transfer)(struct task *, struct open_file *, enum direction,
                     const struct guest_iovec *ranges, int count);
    // The poll events that hold now. When they may have changed, the file's `changes` wakes.
    int (*poll)(const struct open_file *);
    long (*ioctl)(struct task *, struct open_file *, unsigned request, lfi_ptr argument);
    // For the commands that not all files have.
    long (*fcntl)(struct task *, struct open_file *, int command, uint64_t argument);
    void (*status)(const struct open_file *, struct stat *); // given zeros
    void (*release)(struct open_file *);                     // as the last reference goes
    mode_t format; // for anonymous_file_status: S_IFIFO or the like, or 0
};

// What duplicates of one descriptor share, in all processes.
struct open_file {
    size_t references;
    lfi_sandbox *sandbox;
    enum file_kind kind;
    int host;        // or -1
    int access_mode; // O_RDONLY, O_WRONLY or O_RDWR, as a FILE_OTHER starts
    bool is_nonblocking;
    const struct file_type *type;
    void *object;  // the type's
    size_t charge; // to the memory limit, until it goes
    // It wakes once more as the file goes, with `references` at 0. Every waiter must then leave.
    struct wait_queue changes;
    struct stream_buffer *buffer; // the sandbox's, which outlasts this
    bool is_writable;    // lies in a writable grant, so its size, mode and times may change
    bool is_path_only;   // opened with O_PATH
    mode_t format;       // the S_IFMT bits of a granted file, or of a stream when it was lent
    struct file_id id;   // of a granted file
    bool has_lock_owner; // see files/locks.h
    struct open_file *own_locks; // what holds its F_OFD_ locks: nothing yet, itself, or a reference
    char *directory;             // its normal guest path, if it is a directory
    size_t position;             // in a virtual directory
};

static inline bool is_stream(const struct open_file *file) {
    return file->kind == FILE_STREAM || file->kind == FILE_BUFFER;
}

static inline bool file_allows(const struct open_file *file, enum direction direction) {
    return file->access_mode != (direction == READING ? O_WRONLY : O_RDONLY);
}

// Makes a file with one reference. Unless it is a stream it takes over `host`, even if it fails,
// and counts it in the sandbox's budget. Returns 0, -ENOMEM or -ENFILE.
int open_file_new(lfi_sandbox *sandbox, enum file_kind kind, int host, struct open_file **result);
// About what a file takes of the heap, with the largest object of any type.
enum { FILE_CHARGE = sizeof(struct open_file) + 200 };
// Counts a new file against the memory limit. Returns 0, or releases it and returns -ENOMEM.
int open_file_charge(struct open_file *file, size_t bytes);
// Returns 0, or the error of closing its host descriptor. It keeps the lock.
int open_file_release(struct open_file *file);
// The same, but given a task it lets go of the lock to close that descriptor.
int open_file_release_unlocked(struct task *task, struct open_file *file);

struct descriptor {
    struct open_file *file; // NULL when closed
    bool close_on_exec;
};

struct descriptor_table {
    struct descriptor *entries;
    lfi_sandbox *sandbox; // that is charged for them
    int capacity;
    int limit;
    int lowest_free;    // or lower
    void *locked_files; // see files/locks.c
};

// NULL if `number` is not open. A call that may let go of the lock, or wait, uses call_file.
static inline struct open_file *descriptors_get(const struct descriptor_table *table, int number) {
    return number >= 0 && number < table->capacity ? table->entries[number].file : NULL;
}

// The number that descriptors_add would give now, or a negated errno.
int descriptors_find_free(struct descriptor_table *table, int lowest);
// Gives `file` the lowest free number from `lowest`, and a reference. Returns that number, or a
// negated errno.
int descriptors_add(struct descriptor_table *table, int lowest, struct open_file *file,
                    bool close_on_exec);
// The same at `number`, closing what had it.
int descriptors_put(struct descriptor_table *table, int number, struct open_file *file,
                    bool close_on_exec);

// These all keep the lock.
int descriptors_close(struct descriptor_table *table, int number);
void descriptors_close_on_exec(struct descriptor_table *table);
void descriptors_close_all(struct descriptor_table *table);
// For fork, into a table of zeros. Fails only for want of memory.
bool descriptors_copy(struct descriptor_table *copy, const struct descriptor_table *source);

#endif
