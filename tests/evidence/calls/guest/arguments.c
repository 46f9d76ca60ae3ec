// Arguments that fit, and ways to spoil them.
#include "fuzz.h"

#include <limits.h>

// In units from ARENA. The ring comes first, and each other writable unit ends at something.
enum { UNMAPPED = 2, BEFORE_READ_ONLY, READ_ONLY, BEFORE_VANISHED, VANISHED };

static void map_unit(long address, int protection, int flags, long file) {
    PLAIN(mmap, address, UNIT, protection, flags | MAP_FIXED, file);
}

void map_arena(void) {
    const int zeros = MAP_PRIVATE | MAP_ANONYMOUS;
    if (PLAIN(mprotect, ARENA, RING_SIZE, RW) != 0)
        PLAIN(mmap, ARENA, RING_SIZE, RW, zeros | MAP_FIXED);
    map_unit(ARENA + BEFORE_READ_ONLY * UNIT, RW, zeros, -1);
    map_unit(ARENA + READ_ONLY * UNIT, PROT_READ, zeros, -1);
    map_unit(ARENA + BEFORE_VANISHED * UNIT, RW, zeros, -1);
    map_unit(HEAP_END - UNIT, RW, zeros, -1);
    if (is_library || !ONE_IN(4))
        return;
    // Pages past the end of a file raise SIGBUS.
    long file = PLAIN(openat, AT_FDCWD, (long)"/ro/empty", O_RDONLY);
    map_unit(ARENA + VANISHED * UNIT, PROT_READ, MAP_SHARED, file);
    PLAIN(close, file);
}

long hostile(long value) {
    long base = (long)__builtin_frame_address(0) & -SLOT_SIZE;
    switch (below(8)) {
    case 0:
        return value ^ 1L << below(64);
    case 1:
        return value ^ 1L << below(16);
    case 2: // in a neighbour, or at its true address
        return (long)((unsigned long)value + ONE_OF(SLOT_SIZE, -SLOT_SIZE, base, 1L << 56));
    case 3:
        return (long)((unsigned long)value + ONE_OF(1, -1, 8, PAGE, -PAGE));
    case 4:
        return (long)((1UL << below(64)) - below(2));
    case 5:
        return ONE_OF(0x200000, 0x200000 - 1, (long)hostile, (long)"constant", HEAP_END,
                      HEAP_END - 1, SLOT_SIZE - 1, ARENA + UNMAPPED * UNIT,
                      ARENA + READ_ONLY * UNIT, ARENA + VANISHED * UNIT);
    default:
        return ONE_OF(0, 0, 1, -1, -1, -2, -PAGE, INT32_MAX, INT32_MIN, UINT32_MAX, INT64_MAX,
                      INT64_MIN, AT_FDCWD, 64, 65, 255, 1023, 1024, 1025, -value);
    }
}

static long in_ring(size_t size) {
    static long next;
    long start = next + (long)size > UNIT ? 0 : next;
    next = start + ((long)size + 15) / 16 * 16;
    return ARENA + start;
}

// Gives how many of the bytes are writable, too.
static long find_room(size_t size, size_t *fitting) {
    *fitting = size;
    if (!ONE_IN(12))
        return in_ring(size);
    if (size && ONE_IN(2))
        *fitting = below((long)size);
    long end = ONE_OF(ARENA + UNMAPPED * UNIT, ARENA + READ_ONLY * UNIT, ARENA + VANISHED * UNIT,
                      HEAP_END);
    return end - (long)*fitting;
}

long room(size_t size) {
    size_t fitting;
    return find_room(size < UNIT ? size : UNIT, &fitting);
}

long place(const void *bytes, size_t size) {
    size_t fitting;
    char *copy = (char *)find_room(size, &fitting);
    memcpy(copy, bytes, fitting);
    size_t width = ONE_OF(2, 4, 8, 8);
    if (fitting >= width && ONE_IN(10)) {
        char *field = copy + width * below((long)(fitting / width));
        long value = 0;
        memcpy(&value, field, width);
        memcpy(field, &(long){hostile(value)}, width);
    }
    return (long)copy;
}

long length(void) {
    if (ONE_IN(2))
        return below(300);
    return ONE_OF(1, 8, 8, 256, PIPE_BUF, PIPE_BUF, 16384, UNIT) + ONE_OF(0, 0, 0, 1, -1);
}

long offset(void) {
    return ONE_IN(2) ? below(20) * PAGE : below(70000);
}

long vectors(long *count) {
    static struct iovec list[IOV_MAX + 1];
    *count = ONE_IN(40) ? IOV_MAX + below(2) : below(5);
    for (long i = 0; i < *count; i++) {
        long size = *count > 5 ? below(4) : length();
        list[i] = (struct iovec){(void *)(*count > 5 ? ARENA + i : room(size)), size};
    }
    return place(list, *count * sizeof *list);
}

long text(const char *string) {
    return place(string, strlen(string) + 1);
}

long signal_number(void) {
    if (dares(4))
        return below(66);
    return ONE_OF(SIGUSR1, SIGUSR2, SIGCHLD, SIGCONT, SIGPIPE, SIGHUP, SIGTTOU, 34, 35, 64, 0);
}

long signal_set(void) {
    uint64_t set = dares(8) ? -1UL : 0;
    for (long count = below(6); count > 0; count--)
        set ^= 1UL << (signal_number() + 63) % 64;
    return place(&set, sizeof set);
}

long process(void) {
    return ONE_IN(2) ? PLAIN(gettid) + ONE_OF(0, 0, 1, 2, -1) : below(12);
}

long clock_id(void) {
    return ONE_IN(8) ? ~process() * 8 | below(8) : ONE_IN(4) ? below(12) : below(2);
}

struct timespec short_time(void) {
    return (struct timespec){0, ONE_OF(0, 0, 1, 1000, 30000, 100000)};
}

long timeout(void) {
    struct timespec time = short_time();
    return ONE_IN(8) ? 0 : place(&time, sizeof time);
}
