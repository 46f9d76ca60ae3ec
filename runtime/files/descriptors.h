// A sandbox's descriptor table. Guest numbers have nothing to do with the host's.
#ifndef LFI_DESCRIPTORS_H
#define LFI_DESCRIPTORS_H

#include "files/namespace.h"
#include "files/stream_buffer.h"

enum file_kind {
    FILE_STREAM,  // lent by the host. It has no path, so nothing can be reached through it
    FILE_BUFFER,  // a standard stream in the host's memory, with no host descriptor
    FILE_GRANTED, // opened in a grant, or an end of the guest's own pipe
    FILE_VIRTUAL, // a virtual directory, with no host descriptor
};

// What duplicates of one descriptor share.
struct open_file {
    size_t references;
    enum file_kind kind;
    int host;                     // or -1
    struct stream_buffer *buffer; // the sandbox's, which outlasts this
    int access_mode;              // O_RDONLY, O_WRONLY or O_RDWR; unknown for a stream
    bool is_writable;  // lies in a writable grant, so its size, mode and times may change
    bool holds_locks;  // has taken record locks for the guest
    struct file_id id; // of a granted file
    char *directory;   // its normal guest path, if it is a directory
    size_t position;   // in a virtual directory
};

static inline bool is_stream(const struct open_file *file) {
    return file->kind == FILE_STREAM || file->kind == FILE_BUFFER;
}

struct descriptor {
    struct open_file *file; // NULL when closed
    bool close_on_exec;
};

struct descriptor_table {
    struct descriptor *entries;
    int capacity;
    int limit;
};

// Copies `directory`, if given. Returns NULL when out of memory.
struct open_file *open_file_new(enum file_kind kind, int host, const char *directory);

void descriptors_close_all(struct descriptor_table *table);

// NULL if `number` is not open.
struct open_file *descriptors_get(const struct descriptor_table *table, int number);

// Each makes room for the number, or returns a negated errno.
int descriptors_make_room(struct descriptor_table *table, int number);
int descriptors_find_free(struct descriptor_table *table, int lowest);

// Adds a reference to `file`, and closes what had that number.
void descriptors_install(struct descriptor_table *table, int number, struct open_file *file,
                         bool close_on_exec);
int descriptors_close(struct descriptor_table *table, int number);

#endif
