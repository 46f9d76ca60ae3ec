// The library that the crate's tests call.
#include <lfi_guest.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

LFI_IMPORT int host_hook(int);

int counter;
const char greeting[] = "hello";
char read_only_after_call[65536] __attribute__((aligned(65536)));
static int (*kept)(int);
static bool hooks_reseed;

int add(int a, int b) {
    return a + b;
}

int count(void) {
    return ++counter;
}

int hook(int x) {
    return host_hook(x) + 1;
}

uint64_t same(uint64_t x) {
    return x;
}

float halve(float x) {
    return x / 2;
}

// More integers than either architecture has registers for.
typedef double mixture(int8_t, uint8_t, int16_t, uint16_t, int32_t, uint32_t, int64_t, uint64_t,
                       bool, float, double, const char *, int32_t);

double mix(int8_t a, uint8_t b, int16_t c, uint16_t d, int32_t e, uint32_t f, int64_t g, uint64_t h,
           bool i, float j, double k, const char *l, int32_t m) {
    return (double)((int64_t)a + b + c + d + e + f + g + (int64_t)h + i + *l + m) + j + k;
}

double call_mixture(mixture *function) {
    return function(-1, 255, -2, 65535, -3, UINT32_MAX, -4, UINT64_MAX, true, 0.5F, 0.25, greeting,
                    -5);
}

void keep(int (*function)(int)) {
    kept = function;
}

int call_kept(int x) {
    return kept(x);
}

void sort(int *numbers, size_t count, int (*compare)(const void *, const void *)) {
    qsort(numbers, count, sizeof *numbers, compare);
}

void poke(volatile char *address) {
    *address = 1;
}

int protect(void) {
    return mprotect(read_only_after_call, sizeof read_only_after_call, PROT_READ);
}

void quit(int status) {
    exit(status);
}

void give_up(void) {
    abort();
}

// It calls the host first, to say that it has begun.
void spin(void) {
    host_hook(0);
    while (1) {
    }
}

int duplicate(int descriptor) {
    return dup(descriptor);
}

long greet(int descriptor) {
    return write(descriptor, greeting, strlen(greeting));
}

int is_set(const char *name) {
    return getenv(name) != NULL;
}

void hook_reseed(void) {
    hooks_reseed = true;
}

void lfi_reseed(uint64_t low, uint64_t high) {
    if (hooks_reseed)
        host_hook((int)(low ^ high));
}
