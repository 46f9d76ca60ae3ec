// An epoll file. Its host descriptor is a host epoll, which watches the files that the host serves.
// The runtime's own files put themselves on a list as they become ready.
#ifndef LFI_EPOLL_H
#define LFI_EPOLL_H

#include <sys/epoll.h>

#include "files/descriptors.h"

struct epoll_entry {
    struct waiter waiter; // on its file's `changes`
    struct link in_ready_list;
    struct epoll_entry *next, *previous; // with the same number
    struct epoll *epoll;
    struct open_file *file; // not held: the entry goes when the file does
    int number;
    int host;        // what the host epoll watches: the file's descriptor, a copy of it, or -1
    uint32_t serial; // with the number, names it to the host epoll until it is next changed
    uint32_t events; // 0 once a one-shot has fired
    uint64_t data;
};

struct epoll {
    struct open_file *file;
    struct epoll_entry **by_number;
    size_t capacity;
    struct link ready; // each has been ready since it was last reported, but may be no longer
    size_t host_count;
    uint32_t last_serial;
    bool is_hosts_turn; // to be reported first
};

extern const struct file_type epoll_type;

// Makes `file`, which has epoll_type, an empty set. Fails only for want of memory.
bool epoll_init(struct open_file *file);

struct epoll_entry *epoll_find(const struct epoll *epoll, int number, const struct open_file *file);
// The entry that an event of the host epoll is about, or NULL if it has changed or gone since.
struct epoll_entry *epoll_find_by_key(const struct epoll *epoll, uint64_t key);

// These return 0 or a negated errno.
int epoll_add(struct epoll *epoll, int number, struct open_file *file, struct epoll_event event);
int epoll_modify(struct epoll_entry *entry, struct epoll_event event);
void epoll_remove(struct epoll_entry *entry);

// Those of its events that hold now, if its file is the runtime's own.
uint32_t epoll_entry_events(const struct epoll_entry *entry);
// The first on the ready list that still is ready, or NULL. It drops those before.
struct epoll_entry *epoll_first_ready(struct epoll *epoll);

#endif
