// The fuzzer as a library, which also lies to its host and calls it at random.
#include "fuzz.h"

#include <lfi_guest.h>

LFI_IMPORT long host_step(long, long);
LFI_IMPORT double host_many(long, double, long, long, long, long, long, long, long, long, float);

static bool lies;

static long pointer(void) {
    long address = ONE_IN(2) ? room(length()) : PLAYGROUND + below(60 * PAGE);
    return ONE_IN(4) ? hostile(address) : address;
}

void *malloc(size_t size) {
    return (void *)(lies ? pointer() : ARENA + (size > UNIT));
}

void free(void *block) { // NOLINT(readability-inconsistent-declaration-parameter-name)
    if (lies && ONE_IN(4))
        host_step((long)block, length());
}

void lfi_reseed(uint64_t first, uint64_t second) {
    (void)first, (void)second; // or no seed would reproduce a failure
    if (lies && ONE_IN(8))
        host_step(pointer(), length());
}

void prepare(long seed) {
    is_first = is_library = true;
    begin(seed);
    map_arena();
}

// A snapshot cannot hold a descriptor.
void close_all(void) {
    PLAIN(close_range, 0, UINT32_MAX);
    for (long number = 0; number < MAX_DESCRIPTORS; number++)
        opened(ANY, number);
}

static long recurse(long depth) {
    volatile char frame[1000] = {1};
    return depth ? recurse(depth - 1) + frame[0] : host_step(pointer(), length());
}

long nest(long (*callback)(long, long)) {
    return callback(0, 0) + 1;
}

// It cannot wait or loop, and so needs no deadline.
long relay(const long *address) {
    return host_step((long)address, 0) + *address;
}

// Returns a pointer, or what passes for one.
long misbehave(long seed, long (*callback)(long, long)) {
    if (!is_library)
        prepare(seed);
    begin(seed);
    lies = true;
    for (long rounds = below(4); rounds > 0; rounds--) {
        take_steps(below(30));
        if (ONE_IN(4))
            host_step(pointer(), hostile(length()));
        if (ONE_IN(4) && (callback || ONE_IN(8)))
            callback(pointer(), length());
        if (ONE_IN(10))
            host_many(pointer(), 1, 2, 3, 4, 5, 6, 7, 8, length(), 10);
        if (ONE_IN(40))
            recurse(ONE_OF(10, 8200, 9000));
        if (ONE_IN(40)) // a host function, or the return, by its number
            raw_call(ONE_OF(0x10000, 0x20000 + below(8), 0x2ffff), SPOILT(-1, pointer(), length()));
        if (ONE_IN(100))
            ONE_IN(2) ? PLAIN(exit, 3) : PLAIN(kill, 1, below(65));
    }
    return pointer();
}
