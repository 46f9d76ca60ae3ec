// What a read or a write asks for.
#ifndef LFI_TRANSFER_H
#define LFI_TRANSFER_H

#include "guest_memory.h"

enum direction { READING, WRITING };

struct guest_iovec {
    lfi_ptr base;
    uint64_t size;
};

#endif
