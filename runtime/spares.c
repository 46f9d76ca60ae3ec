#include "spares.h"

#include "sandbox.h"

// Each holds a slot and about eight mappings.
enum { MAX_SPARES = 1024 };

// A place is NULL, or has a spare, or is on loan: its spare has been taken, but is still counted,
// since one will soon come back. That keeps the count off the path of a request.
#define ON_LOAN ((lfi_sandbox *)&counted)
static atomic_long counted;

static pthread_mutex_t ring_lock = PTHREAD_MUTEX_INITIALIZER;
static struct spares *next_to_evict;

void spares_init(struct spares *spares) {
    pthread_mutex_lock(&ring_lock);
    if (!next_to_evict)
        next_to_evict = spares->previous = spares;
    spares->next = next_to_evict;
    spares->previous = next_to_evict->previous;
    spares->previous->next = spares->next->previous = spares;
    pthread_mutex_unlock(&ring_lock);
}

static bool evict(struct spares *spares) {
    bool had_any = false;
    for (size_t i = 0; i < SPARES_PER_SNAPSHOT; i++) {
        lfi_sandbox *_Atomic *place = &spares->places[i].sandbox;
        lfi_sandbox *sandbox = *place ? atomic_exchange(place, NULL) : NULL;
        if (sandbox)
            counted--;
        if (sandbox && sandbox != ON_LOAN) {
            sandbox_destroy_spare(sandbox);
            had_any = true;
        }
    }
    return had_any;
}

void spares_destroy(struct spares *spares) {
    pthread_mutex_lock(&ring_lock);
    spares->previous->next = spares->next;
    spares->next->previous = spares->previous;
    if (next_to_evict == spares)
        next_to_evict = spares->next == spares ? NULL : spares->next;
    pthread_mutex_unlock(&ring_lock);
    evict(spares);
}

// Goes round the snapshots, from where it last stopped.
static bool evict_down_to(long count) {
    bool had_any = false;
    pthread_mutex_lock(&ring_lock);
    for (const struct spares *first = next_to_evict; first && counted > count;) {
        had_any |= evict(next_to_evict);
        next_to_evict = next_to_evict->next;
        if (next_to_evict == first)
            break;
    }
    pthread_mutex_unlock(&ring_lock);
    return had_any;
}

bool spares_evict_all(void) {
    return evict_down_to(0);
}

// Swaps in `replacement` at the first place whose contents are wanted.
static bool swap(struct spares *spares, bool (*is_wanted)(const lfi_sandbox *),
                 lfi_sandbox *replacement, lfi_sandbox **found) {
    unsigned first = this_thread ? this_thread->number : 0;
    for (size_t i = 0; i < SPARES_PER_SNAPSHOT; i++) {
        lfi_sandbox *_Atomic *place = &spares->places[(first + i) % SPARES_PER_SNAPSHOT].sandbox;
        *found = atomic_load_explicit(place, memory_order_relaxed);
        if (is_wanted(*found) && atomic_compare_exchange_strong(place, found, replacement))
            return true;
    }
    return false;
}

static bool is_spare(const lfi_sandbox *sandbox) {
    return sandbox && sandbox != ON_LOAN;
}

static bool is_vacant(const lfi_sandbox *sandbox) {
    return !is_spare(sandbox);
}

lfi_sandbox *spares_take(struct spares *spares) {
    lfi_sandbox *sandbox;
    return swap(spares, is_spare, ON_LOAN, &sandbox) ? sandbox : NULL;
}

bool spares_keep(struct spares *spares, lfi_sandbox *sandbox) {
    lfi_sandbox *displaced;
    if (!swap(spares, is_vacant, sandbox, &displaced))
        return false;
    if (!displaced && ++counted > MAX_SPARES)
        evict_down_to(MAX_SPARES);
    return true;
}
