#ifndef LFI_SNAPSHOT_H
#define LFI_SNAPSHOT_H

#include "sandbox.h"
#include "spares.h"

// Only `references` and `spares` change once a snapshot is made.
struct lfi_snapshot {
    struct spares spares;
    atomic_size_t references;
    lfi_module *module;
    struct memory_image memory;
    struct origin origin;
};

#endif
