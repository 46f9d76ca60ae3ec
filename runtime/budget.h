// What all of a sandbox's processes hold together, and may hold.
#ifndef LFI_BUDGET_H
#define LFI_BUDGET_H

#include <stdbool.h>
#include <stdint.h>

struct allowance {
    uint64_t used;
    uint64_t limit;
};

struct budget {
    struct allowance bytes; // of slots, and of what the runtime keeps in bulk for the guest
    struct allowance mappings;
    struct allowance descriptors; // the host's. The limit also bounds each process's numbers.
    struct allowance processes;
    struct allowance threads;
};

static inline bool allowance_has(const struct allowance *allowance, uint64_t amount) {
    return allowance->used <= allowance->limit && amount <= allowance->limit - allowance->used;
}

static inline bool allowance_take(struct allowance *allowance, uint64_t amount) {
    bool has_room = allowance_has(allowance, amount);
    allowance->used += has_room ? amount : 0;
    return has_room;
}

static inline void allowance_return(struct allowance *allowance, uint64_t amount) {
    allowance->used -= amount;
}

#endif
