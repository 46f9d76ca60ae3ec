// What the verifier makes of a program.
#ifndef EXECUTION_VERIFIED_H
#define EXECUTION_VERIFIED_H

#include "program.h"

struct verified {
    uint8_t text[ARM64_PAGE_SIZE];
    uint8_t map[X86_64_PAGE_SIZE];
    uint32_t state;
    char message[LFI_VERIFIER_MESSAGE_SIZE];
};

bool verify(const struct program *program, struct lfi_host host, struct verified *result);
bool is_valid_target(const struct program *program, const struct verified *verified,
                     uint32_t offset);

#endif
