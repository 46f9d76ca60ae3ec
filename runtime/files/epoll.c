#include "files/epoll.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "charges.h"
#include "files/readiness.h"
#include "sandbox.h"

enum { ENTRY_COST = sizeof(struct epoll_entry) + 256 }; // with what the kernel may hold for it
// Each of the host's events is looked for among the entries that share its number.
enum { MAX_ENTRIES_PER_NUMBER = 256 };

// EPOLLEXCLUSIVE allows waking more than one, and EPOLLWAKEUP would keep the host from sleeping.
#define SERVED_EVENTS                                                                              \
    (READABLE | WRITABLE | EPOLLPRI | EPOLLRDBAND | EPOLLWRBAND | EPOLLRDHUP | EPOLLET |           \
     EPOLLONESHOT)

static struct budget *budget_of(const struct epoll *epoll) {
    return &epoll->file->sandbox->budget;
}

bool epoll_init(struct open_file *file) {
    struct epoll *epoll = file->object = malloc(sizeof *epoll);
    if (!epoll)
        return false;
    *epoll = (struct epoll){.file = file};
    list_init(&epoll->ready);
    return true;
}

static struct epoll_entry *first_with(const struct epoll *epoll, uint32_t number) {
    return number < epoll->capacity ? epoll->by_number[number] : NULL;
}

struct epoll_entry *epoll_find(const struct epoll *epoll, int number,
                               const struct open_file *file) {
    struct epoll_entry *entry = first_with(epoll, number);
    while (entry && entry->file != file)
        entry = entry->next;
    return entry;
}

struct epoll_entry *epoll_find_by_key(const struct epoll *epoll, uint64_t key) {
    struct epoll_entry *entry = first_with(epoll, key);
    while (entry && entry->serial != key >> 32)
        entry = entry->next;
    return entry;
}

uint32_t epoll_entry_events(const struct epoll_entry *entry) {
    return entry->host < 0 ? file_own_events(entry->file) & entry->events : 0;
}

struct epoll_entry *epoll_first_ready(struct epoll *epoll) {
    FOR_EACH (struct epoll_entry, entry, &epoll->ready, in_ready_list) {
        if (epoll_entry_events(entry))
            return entry;
        list_remove(&entry->in_ready_list);
    }
    return NULL;
}

// Nothing begins to wait for an epoll until it has emptied the list. So only the first entry has
// anyone to wake, whether it is edge-triggered or not.
static void list_if_ready(struct epoll_entry *entry) {
    struct epoll *epoll = entry->epoll;
    if (is_linked(&entry->in_ready_list) || !epoll_entry_events(entry))
        return;
    bool is_first = list_is_empty(&epoll->ready);
    list_insert_before(&epoll->ready, &entry->in_ready_list);
    if (is_first)
        wait_queue_wake(&epoll->file->changes);
}

static void note_change(struct waiter *waiter) {
    struct epoll_entry *entry = CONTAINER(waiter, struct epoll_entry, waiter);
    (entry->file->references ? list_if_ready : epoll_remove)(entry);
}

static int tell_host(const struct epoll_entry *entry, int operation) {
    struct epoll_event event = {entry->events,
                                {.u64 = (uint64_t)entry->serial << 32 | entry->number}};
    return epoll_ctl(entry->epoll->file->host, operation, entry->host, &event) == 0 ? 0 : -errno;
}

static void set_event(struct epoll_entry *entry, struct epoll_event event) {
    entry->events = (event.events & SERVED_EVENTS) | EPOLLHUP | EPOLLERR;
    entry->data = event.data.u64;
    entry->serial = ++entry->epoll->last_serial;
}

int epoll_modify(struct epoll_entry *entry, struct epoll_event event) {
    set_event(entry, event);
    list_if_ready(entry);
    return entry->host < 0 ? 0 : tell_host(entry, EPOLL_CTL_MOD);
}

// The host watches a descriptor only once, so a second entry for it needs a copy.
static int add_to_host(struct epoll_entry *entry) {
    int error = tell_host(entry, EPOLL_CTL_ADD);
    if (error != -EEXIST)
        return error;
    struct allowance *descriptors = &budget_of(entry->epoll)->descriptors;
    int copy = allowance_has(descriptors, 1) ? fcntl(entry->host, F_DUPFD_CLOEXEC, 0) : -1;
    if (copy < 0)
        return -ENOSPC;
    allowance_take(descriptors, 1);
    entry->host = copy;
    return tell_host(entry, EPOLL_CTL_ADD);
}

static bool make_room(struct epoll *epoll, size_t number) {
    if (number < epoll->capacity)
        return true;
    size_t capacity = 2 * number + 1, growth = (capacity - epoll->capacity) * sizeof(void *);
    struct epoll_entry **table =
        charged_realloc(epoll->file->sandbox, epoll->by_number, capacity * sizeof(void *), growth);
    if (!table)
        return false;
    memset(table + epoll->capacity, 0, growth);
    epoll->by_number = table;
    epoll->capacity = capacity;
    return true;
}

static void free_entry(struct epoll_entry *entry) {
    struct epoll *epoll = entry->epoll;
    if (entry->host >= 0)
        epoll->host_count--;
    if (entry->host != entry->file->host) {
        close(entry->host);
        allowance_return(&budget_of(epoll)->descriptors, 1);
    }
    *(entry->previous ? &entry->previous->next : &epoll->by_number[entry->number]) = entry->next;
    if (entry->next)
        entry->next->previous = entry->previous;
    list_remove(&entry->waiter.link);
    list_remove(&entry->in_ready_list);
    refund(epoll->file->sandbox, ENTRY_COST);
    free(entry);
}

int epoll_add(struct epoll *epoll, int number, struct open_file *file, struct epoll_event event) {
    int namesakes = 0;
    for (const struct epoll_entry *other = first_with(epoll, number); other; other = other->next)
        namesakes++;
    if (namesakes >= MAX_ENTRIES_PER_NUMBER)
        return -ENOSPC;
    struct epoll_entry *entry =
        make_room(epoll, number) ? charged_realloc(file->sandbox, NULL, sizeof *entry, ENTRY_COST)
                                 : NULL;
    if (!entry)
        return -ENOMEM;
    *entry = (struct epoll_entry){.waiter.notify = note_change,
                                  .next = epoll->by_number[number],
                                  .epoll = epoll,
                                  .file = file,
                                  .number = number,
                                  .host = file->host};
    if (entry->next)
        entry->next->previous = entry;
    epoll->by_number[number] = entry;
    set_event(entry, event);
    wait_queue_add(&file->changes, &entry->waiter);
    if (entry->host < 0) {
        list_if_ready(entry);
        return 0;
    }
    if (epoll->host_count++ == 0) // those that wait must now do so in the host
        wait_queue_wake(&epoll->file->changes);
    int error = add_to_host(entry);
    if (error)
        free_entry(entry);
    return error;
}

// Closing would not be enough: the host may have the file open elsewhere.
void epoll_remove(struct epoll_entry *entry) {
    if (entry->host >= 0)
        tell_host(entry, EPOLL_CTL_DEL);
    free_entry(entry);
}

static int epoll_poll(const struct open_file *file) {
    return epoll_first_ready(file->object) ? READABLE : 0;
}

static void epoll_release(struct open_file *file) {
    struct epoll *epoll = file->object;
    if (!epoll)
        return;
    for (size_t number = 0; number < epoll->capacity; number++) {
        for (struct epoll_entry *entry = epoll->by_number[number], *next; entry; entry = next) {
            next = entry->next;
            free_entry(entry);
        }
    }
    refund(epoll->file->sandbox, epoll->capacity * sizeof(void *));
    free(epoll->by_number);
    free(epoll);
}

const struct file_type epoll_type = {.poll = epoll_poll, .release = epoll_release};
