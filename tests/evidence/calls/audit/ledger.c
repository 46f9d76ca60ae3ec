// It takes nothing from the heap, which may have run out. It is built without sanitizers, or its
// lock would order what TSan should find unordered.
#include "ledger.h"

#include <sched.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

struct holding {
    uintptr_t start, end;
    const void *site;
    bool is_stack;
};

struct list {
    size_t count;
    struct holding items[1 << 15];
};

static struct list blocks, mappings, holes, lasting_holes;
static atomic_flag is_locked;
atomic_int ledger_threads;
char audit_context[256];

extern const char __executable_start[];

void audit_fail(const char *format, ...) {
    va_list values;
    va_start(values, format);
    fputs("FAILED: ", stderr);
    vfprintf(stderr, format, values);
    fprintf(stderr, "\n%s\n", audit_context);
    _exit(1);
}

static void lock(void) {
    while (atomic_flag_test_and_set(&is_locked))
        sched_yield();
}

static void unlock(void) {
    atomic_flag_clear(&is_locked);
}

static void add(struct list *list, struct holding holding) {
    if (list->count == sizeof list->items / sizeof *list->items)
        audit_fail("liblfi holds too much");
    list->items[list->count++] = holding;
}

// Returns the site of something that lay in the range, or NULL.
static const void *cut(struct list *list, uintptr_t start, uintptr_t end) {
    const void *site = NULL;
    for (size_t i = list->count; i-- > 0;) {
        struct holding old = list->items[i];
        if (old.end <= start || end <= old.start)
            continue;
        site = old.site;
        list->items[i] = list->items[--list->count];
        if (old.start < start)
            add(list, (struct holding){old.start, start, site, old.is_stack});
        if (end < old.end)
            add(list, (struct holding){end, old.end, site, old.is_stack});
    }
    return site;
}

static uintptr_t end_of_pages(const void *start, size_t size) {
    return ((uintptr_t)start + size + getpagesize() - 1) & -(uintptr_t)getpagesize();
}

void *ledger_add_block(void *block, const void *site) {
    lock();
    if (block)
        add(&blocks, (struct holding){(uintptr_t)block, (uintptr_t)block + 1, site, false});
    unlock();
    return block;
}

const void *ledger_drop_block(const void *block) {
    lock();
    const void *site = block ? cut(&blocks, (uintptr_t)block, (uintptr_t)block + 1) : NULL;
    unlock();
    return site;
}

void ledger_map(const void *start, size_t size, bool is_stack, const void *site) {
    struct holding mapping = {(uintptr_t)start, end_of_pages(start, size), site, is_stack};
    lock();
    cut(&holes, mapping.start, mapping.end);
    cut(&mappings, mapping.start, mapping.end);
    add(&mappings, mapping);
    unlock();
}

void ledger_unmap(const void *start, size_t size) {
    lock();
    if (cut(&holes, (uintptr_t)start, end_of_pages(start, size)))
        audit_fail("liblfi unmaps a hole at %p, which may be the host's by now", start);
    if (!cut(&mappings, (uintptr_t)start, end_of_pages(start, size)))
        audit_fail("liblfi unmaps %p, which it does not hold", start);
    unlock();
}

void ledger_add_hole(const void *start, size_t size, bool is_lasting) {
    struct holding hole = {(uintptr_t)start, end_of_pages(start, size), start, false};
    lock();
    add(&holes, hole);
    if (is_lasting)
        add(&lasting_holes, hole);
    unlock();
}

void ledger_check_overwrite(const void *start, size_t size) {
    lock();
    if (cut(&lasting_holes, (uintptr_t)start, end_of_pages(start, size)))
        audit_fail("liblfi maps over a hole at %p, which may be the host's by now", start);
    unlock();
}

static void report_leak(const char *what, const struct holding *holding) {
    audit_fail("liblfi has leaked %s, taken at %#tx in the executable", what,
               (const char *)holding->site - __executable_start);
}

// An engine with a hole in a slot rightly keeps all its slots. So does a thread its signal stack.
void audit_ledger(void) {
    if (ledger_threads)
        audit_fail("liblfi has left %d threads unjoined", ledger_threads);
    if (blocks.count)
        report_leak("a block", blocks.items);
    int stacks = 0;
    for (size_t i = 0; i < mappings.count && !holes.count; i++)
        if (!mappings.items[i].is_stack || ++stacks > 1)
            report_leak("a mapping", &mappings.items[i]);
}
