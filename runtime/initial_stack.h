#ifndef LFI_INITIAL_STACK_H
#define LFI_INITIAL_STACK_H

#include "memory/address_space.h"

#define MAX_INITIAL_SIZE (STACK_SIZE / 4) // as on Linux

// Lays out argc, argv, envp and the auxiliary vector as Linux does, on a stack not yet used.
lfi_error *initial_stack_build(struct address_space *memory, const char *const *arguments,
                               const char *const *environment, uint32_t *stack_pointer);

#endif
