// Mappings, mostly within a few dozen pages, so that they meet, split and merge.
#include "fuzz.h"

#include <linux/futex.h>

#define THEME MEMORY

enum { PAGES = 48 };
extern char __executable_start[], __etext[], _end[];

static long address(void) {
    long stack = (uint32_t)(long)__builtin_frame_address(0), page = below(3) * PAGE;
    if (dares(40))
        return ONE_OF(stack, (long)_end, ARENA, below(SLOT_SIZE)) & -PAGE;
    if (!ONE_IN(10))
        return PLAYGROUND + below(PAGES) * PAGE;
    // The edges, the text, the map, the gap and the bottom of the stack.
    return (ONE_OF(0, 0x200000, (long)address, (long)"constant", (long)_end + UNIT, stack - 8 * MIB,
                   HEAP_END, SLOT_SIZE) &
            -PAGE) -
           page;
}

static long size(void) {
    return ONE_IN(30) ? PAGE << below(21) : (1 + below(ONE_OF(2, 8, PAGES))) * PAGE - MAYBE(1);
}

static long protection(void) {
    return ONE_OF(RW, RW, RW, PROT_READ, PROT_READ, PROT_NONE, PROT_NONE, below(8));
}

// So that there are contents to copy, hide and discard.
static void touch(long start) {
    if (start > 0)
        PLAIN(getrandom, start + below(2 * PAGE), 8);
}

STEP(mmap, 14) {
    long file = ONE_IN(3) ? descriptor(REGULAR) : -1;
    long flags = ONE_OF(MAP_PRIVATE, MAP_PRIVATE, MAP_SHARED) | (file < 0 ? MAP_ANONYMOUS : 0) |
                 ONE_OF(MAP_FIXED, MAP_FIXED, MAP_FIXED, MAP_FIXED_NOREPLACE, 0);
    touch(TRY(mmap, address(), size(), protection(), flags, file, below(4) * PAGE));
}

STEP(fill_playground, 2) {
    PLAIN(mmap, PLAYGROUND, PAGES * PAGE, RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED);
    PLAIN(getrandom, PLAYGROUND + below(PAGES / 2) * PAGE, ONE_OF(8, PAGE, 20 * PAGE));
}

// More separate ranges than the runtime keeps of written pages.
STEP(scatter, 1) {
    const long start = PLAYGROUND + 8 * MIB, pages = 128;
    PLAIN(mmap, start, pages * PAGE, RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE);
    for (long page = ONE_IN(4) ? 0 : pages - 6; page < pages; page += 2)
        PLAIN(clock_gettime, CLOCK_MONOTONIC, start + page * PAGE);
}

STEP(touch, 4) {
    touch(address());
    if (dares(4))
        ++*(volatile char *)address();
}

CALL(munmap, 4, address(), size())
CALL(mprotect, 10, address(), size(), protection())
CALL(madvise, 4, address(), size(), ONE_OF(MADV_DONTNEED, MADV_DONTNEED, MADV_FREE, below(26)))
CALL(msync, 1, address(), size(), SOME_OF(MS_ASYNC, MS_SYNC, MS_INVALIDATE))
CALL(mremap, 10, address(), ONE_IN(2) ? PAGE : size(), size(), ONE_OF(0, 1, 1, 3), address())

static long futex_word(void) {
    return ONE_OF(ARENA + RING_SIZE - 64, PLAYGROUND, PLAYGROUND + 9 * PAGE) + 4 * below(2);
}

STEP(futex, 10) {
    long operation = ONE_OF(FUTEX_WAIT, FUTEX_WAIT, FUTEX_WAKE, FUTEX_REQUEUE, FUTEX_CMP_REQUEUE,
                            FUTEX_WAIT_BITSET, FUTEX_WAKE_BITSET, below(14));
    bool waits = operation == FUTEX_WAIT || operation == FUTEX_WAIT_BITSET;
    WAIT(futex, futex_word(), operation | SOME_OF(FUTEX_PRIVATE_FLAG, FUTEX_CLOCK_REALTIME),
         waits ? 0 : below(3), waits ? MAYBE(timeout()) : below(3), futex_word(), ONE_OF(0, 1, -1));
}

// With no alarm, so that there are waiters to wake and to move.
STEP(park, 3) {
    if (PLAIN(gettid) != PLAIN(getpid))
        PLAIN(futex, futex_word(), FUTEX_WAIT, 0, (long)&(struct timespec){0, 20 * MILLISECOND});
}

// A list of locks that the thread holds, which may loop.
STEP(set_robust_list, 2) {
    static long locks[4][2];
    EACH(lock, locks) {
        (*lock)[0] = ONE_IN(8) ? hostile(0) : (long)locks[below(COUNT(locks))];
        (*lock)[1] = PLAIN(gettid);
    }
    TRY(set_robust_list, PLACE(long[3], (long)locks, 8, MAYBE(locks[1])), 24);
}

CALL(get_robust_list, 1, process(), ROOM(long), ROOM(long))
CALL(set_tid_address, 1, futex_word())
