// The values that a program starts from, and those that it must never see or change.
#ifndef EXECUTION_HOSTILE_H
#define EXECUTION_HOSTILE_H

#include "program.h"

#include <signal.h>

// The low three bits of each byte are its index.
#define CANARY UINT64_C(0xbf269d74cb3ae958)

// Also at any misalignment.
static inline bool is_canary(uint64_t word) {
    return word == __builtin_rotateright64(CANARY, 8 * (word & 7));
}

void fill_with_canaries(void *start, size_t size);
bool holds_canaries(const void *start, size_t size);

// Data of the harness, which some hostile values point at. It holds canaries.
extern uint64_t decoy[1024];

// Near an edge, in the text, or anywhere.
uint32_t hostile_offset(const struct program *program);
// An offset, a count, or a pointer into the slot at `base`, a neighbour or the harness.
uint64_t hostile_value(const struct program *program, uint64_t base);

// Whether the frame says that the fault was a write's. QEMU's may not say.
bool is_write_fault(ucontext_t *context);

// From now on a system call from a slot raises SIGSYS. Returns false under QEMU, which has no
// seccomp.
bool forbid_foreign_system_calls(void);

#endif
