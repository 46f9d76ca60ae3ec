// What the fuzzer's host and its guests agree on.
#ifndef ARENA_H
#define ARENA_H

// The guest's arguments point into its arena. A unit is the largest page.
#define ARENA 0x80000000L
#define UNIT 0x10000L
#define RING_SIZE (2 * UNIT)
#define SLOT_SIZE (1L << 32)
#define HEAP_END (SLOT_SIZE - 0x200000)

// On 127.0.0.1, in a network namespace of the test's own. The host listens on both.
enum { GRANTED_PORT = 8001, FORBIDDEN_PORT = 8002 };
enum { MAX_DESCRIPTORS = 96 };

#endif
