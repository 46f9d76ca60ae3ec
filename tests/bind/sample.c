#include "sample.h"

#include <stdlib.h>
#include <string.h>

#define RETURNS_ALL_BITS(name)                                                                     \
    long all_bits_##name(long bits) __asm__(#name);                                                \
    long all_bits_##name(long bits) {                                                              \
        return bits;                                                                               \
    }
RETURNS_ALL_BITS(same_schar)
RETURNS_ALL_BITS(same_ushort)
RETURNS_ALL_BITS(same_bool)
RETURNS_ALL_BITS(same_fast)
RETURNS_ALL_BITS(same_class)
RETURNS_ALL_BITS(same_colour)

int calls;
const char motto[] = "stay inside";

long widen(signed char a, unsigned char b, short c, unsigned d, bool e, constant f) {
    return (long)a + b + c + d + e + f;
}

distance farther(distance from) {
    return from + FAR;
}

count next(count box) {
    calls++;
    return box + 1;
}

double weigh(int a, double b, float c, long d, char e, double f, short g, double h, uint64_t i,
             float j, int k, double l, int m, double n, int o, double p, int q, float r, int s) {
    double all[] = {a, b, c, (double)d, e, f, g, h, (double)i, j, k, l, m, n, o, p, q, r, s};
    double total = 0;
    for (size_t index = 0; index < sizeof all / sizeof *all; index++)
        total += all[index] * (double)(index + 1);
    return total;
}

int renamed(void) {
    return 7;
}

void crash(void) {
    __builtin_trap();
}

void divide(long dividend, long divisor, long *quotient, long remainders[2]) {
    *quotient = dividend / divisor;
    remainders[1] = dividend % divisor;
}

void greeting(const char **result) {
    *result = "hello";
}

double sum(const char *kinds, ...) {
    va_list list;
    va_start(list, kinds);
    double total = 0;
    // NOLINTBEGIN(clang-analyzer-valist.Uninitialized): it loses track of va_start
    for (; *kinds; kinds++) {
        total += *kinds == 'i' ? va_arg(list, int) : 0;
        total += *kinds == 'l' ? (double)va_arg(list, long) : 0;
        total += *kinds == 'd' ? va_arg(list, double) : 0;
        total += *kinds == 'p' ? (double)strlen(va_arg(list, char *)) : 0;
    }
    // NOLINTEND(clang-analyzer-valist.Uninitialized)
    va_end(list);
    return total;
}

node *node_new(void) {
    node *item = malloc(sizeof *item);
    if (!item)
        abort();
    *item = (node){.tag = 'n', .weight = -5, .real = 1, .corners[1].y = -9, .name = "guest"};
    item->when.tv_nsec = 77;
    memset(&item->flag, 2, 1); // which is no value of a bool
    return item;
}

double node_total(const node *first) {
    double total = 0;
    for (; first; first = first->next)
        total += (double)first->weight + first->real + first->corners[1].y;
    return total;
}

double visit(visitor *each, node *item) {
    return each(-3, item, 0.5F, true) + 1;
}

void perform(action step) {
    step();
    calls++;
}

void perform_again(void (*step)(void)) {
    step();
}

void paint(struct line *line, block *spare, void (*each)(enum colour)) {
    (void)spare;
    memset(line, 1, sizeof *line);
    each(line->shade);
}

static int doubled(int x) {
    return 2 * x;
}

int (*pick_doubler(void))(int) {
    return doubled;
}
