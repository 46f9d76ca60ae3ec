// The records that follow the registers in a signal's frame.
#ifndef EXECUTION_ARM64_FRAME_H
#define EXECUTION_ARM64_FRAME_H

#include <signal.h>
#include <stddef.h>
#include <stdint.h>

static inline void *find_record(mcontext_t *state, uint32_t magic) {
    struct _aarch64_ctx *record = (void *)state->__reserved;
    while (record->magic && record->magic != magic)
        record = (void *)((uint8_t *)record + record->size);
    return record->magic ? record : NULL;
}

#endif
