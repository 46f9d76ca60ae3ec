// What GCC does and Clang does not: nested functions, and values in every register.
#include <stdio.h>

#ifndef __clang__
#pragma GCC optimize("O3")

static __attribute__((noinline)) long leaf(long value) {
    return value * 3;
}

// With -fipa-ra, these would stay across the call in registers that a return's guard uses. On ARM64
// one is in x30.
#define EACH(f)                                                                                    \
    f(0) f(1) f(2) f(3) f(4) f(5) f(6) f(7) f(8) f(9) f(10) f(11) f(12) f(13) f(14) f(15) f(16)    \
        f(17) f(18) f(19) f(20) f(21) f(22) f(23) f(24) f(25) f(26) f(27)
#define LOAD(n) unsigned long v##n = values[n];
#define MIX(n) v##n = v##n * 0x9e3779b97f4a7c15 + sum, sum ^= v##n >> 7;
static __attribute__((noinline)) unsigned long crowded(volatile unsigned long *values) {
    unsigned long sum = 0;
    EACH(LOAD)
    for (unsigned long round = 0; round < values[1]; round++) {
        for (unsigned long inner = 0; inner < values[2]; inner++) {
            EACH(MIX)
        }
        sum += leaf(sum & 255);
    }
    return sum;
}

static __attribute__((noinline)) int nested(int limit) {
    __label__ out;
    volatile int total = 0;
    __attribute__((noinline)) void add(int value) {
        if ((total += value) > limit)
            goto out;
    }
    for (int value = 1;; value++)
        add(value);
out:
    return total;
}

static void *buffer[5];

static __attribute__((noinline)) void leave(void) {
    __builtin_longjmp(buffer, 1);
}

int main(void) {
    static volatile unsigned long values[28] = {1, 5, 3};
    printf("%lx %d\n", crowded(values), nested(40));
    if (!__builtin_setjmp(buffer))
        leave();
    puts("came back");
}
#endif
