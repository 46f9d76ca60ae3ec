// SIZE mebibytes of static memory, to dirty or to copy.
#include "guest.h"

static volatile unsigned char bytes[SIZE * MIB];

void initialise(void) {
}

uint32_t buffer(void) {
    return (uintptr_t)bytes;
}

// Stores to each page. Loading first would fault twice, so only the last page is checked.
uint32_t work(uint32_t amount) {
    uint32_t result = amount + 1 + bytes[sizeof bytes - PAGE];
    for (uint32_t offset = 0; offset < sizeof bytes; offset += PAGE)
        bytes[offset] = 1;
    return result;
}
