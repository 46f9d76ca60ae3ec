// Checks the functions of sysroot/quick, and the caseless comparisons, on seeded random inputs.
#define _GNU_SOURCE
#include "../../sysroot/quick/general.h"

#include <assert.h>
#include <ctype.h>
#include <errno.h>
#include <fenv.h>
#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/mman.h>

enum { PAGE = 65536 };

static uint64_t random_bits(void) {
    static uint64_t state = 1;
    state = (state * 6364136223846793005U) + 1442695040888963407U;
    return state ^ (state >> 32);
}

static size_t below(size_t limit) {
    return (random_bits() >> 16) % limit;
}

static char *fenced_page(void) {
    char *area = mmap(NULL, 3UL * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    assert(area != MAP_FAILED && mprotect(area + PAGE, PAGE, PROT_READ | PROT_WRITE) == 0);
    return area + PAGE;
}

// At the start of the page, at its end, or across a boundary of 4 KiB.
static char *random_string(char *page, size_t longest, const char *letters) {
    size_t length = below(longest + 1), kinds = 1 + below(strlen(letters));
    size_t places[] = {0, PAGE - length - 1, 4096 - below(40)};
    char *string = page + places[below(3)];
    for (size_t i = 0; i < length; i++) {
        string[i] = letters[below(kinds)];
    }
    string[length] = 0;
    return string;
}

static int caseless_difference(const char *left, const char *right, size_t limit) {
    for (size_t i = 0; i < limit; i++) {
        int difference = tolower((unsigned char)left[i]) - tolower((unsigned char)right[i]);
        if (difference || !left[i]) {
            return difference;
        }
    }
    return 0;
}

static void check_strings(char *page, char *other_page) {
    const char *letters = "ab\xff-cdefghijklmnop";
    const char *text = random_string(page, below(8) ? 60 : 700, letters);
    const char *pattern = random_string(other_page, below(2) ? 5 : 20, letters);
    assert(strspn(text, pattern) == __general_strspn(text, pattern));
    assert(strcspn(text, pattern) == __general_strcspn(text, pattern));
    assert(strstr(text, pattern) == __general_strstr(text, pattern));

    letters = below(2) ? "aA@`[{\xc1\xe1" : "zZ[{";
    text = random_string(page, 50, letters);
    pattern = random_string(other_page, 50, letters);
    size_t limit = below(50);
    assert(strcasecmp(text, pattern) == caseless_difference(text, pattern, SIZE_MAX));
    assert(strncasecmp(text, pattern, limit) == caseless_difference(text, pattern, limit));
}

static bool same(double a, double b) {
    return __builtin_bit_cast(uint64_t, a) == __builtin_bit_cast(uint64_t, b);
}

static double random_double(void) {
    const uint64_t exponents[] = {0, 1, 52, 53, 54, 2046, 2047, below(2048), 1000 + below(90)};
    uint64_t fraction = random_bits() >> 12 & -(UINT64_C(1) << below(53));
    uint64_t exponent = exponents[below(2) ? 8 : below(8)];
    return __builtin_bit_cast(double, below(2) << 63 | exponent << 52 | fraction);
}

static void check_numbers(char *page) {
    double x = random_double(), y = random_double();
    assert(same(fmod(x, y), __general_fmod(x, y)));

    char plain[64], *end, *expected_end;
    snprintf(plain, sizeof plain, "%s%.*s.%.*se%d", below(2) ? "-" : "", (int)below(19),
             &"900719925474099300418"[below(3)], (int)below(9), &"0001234567890"[below(5)],
             (int)below(60) - 30);
    const char *text = below(2) ? plain : random_string(page, 24, "0123456789.e-+Ex ");
    errno = 0;
    double value = strtod(text, &end);
    int error = errno;
    errno = 0;
    assert(same(value, __general_strtod(text, &expected_end)));
    assert(end == expected_end && error == errno);
}

struct array {
    const unsigned char *start;
    size_t count, width;
};

static int by_first_byte(const void *left, const void *right) {
    return *(const unsigned char *)left - *(const unsigned char *)right;
}

static int by_first_byte_within(const void *left, const void *right, void *context) {
    const struct array *array = context;
    size_t offsets[] = {(const unsigned char *)left - array->start,
                        (const unsigned char *)right - array->start};
    for (int i = 0; i < 2; i++) {
        assert(offsets[i] % array->width == 0 && offsets[i] / array->width < array->count);
    }
    return by_first_byte(left, right);
}

// Equal elements keep their order, so there is one right result.
static void check_sort(void) {
    enum { KEYS = 20, MOST = 150, WIDEST = 20 };
    unsigned char elements[MOST * WIDEST], expected[MOST * WIDEST], *to = expected;
    struct array array = {elements, below(MOST), 1 + below(WIDEST)};
    size_t size = array.count * array.width;
    for (size_t i = 0; i < size; i++) {
        elements[i] = below(i % array.width ? 256 : KEYS);
    }
    for (int key = 0; key < KEYS; key++) {
        for (size_t at = 0; at < size; at += array.width) {
            to = elements[at] == key ? mempcpy(to, &elements[at], array.width) : to;
        }
    }
    if (below(2)) {
        qsort(elements, array.count, array.width, by_first_byte);
    } else {
        qsort_r(elements, array.count, array.width, by_first_byte_within, &array);
    }
    assert(memcmp(elements, expected, size) == 0);
}

static void check_sort_without_memory(void) {
    enum { COUNT = 1000, WIDTH = 1024 };
    static unsigned char elements[COUNT][WIDTH];
    for (size_t size = sizeof elements; size > sizeof elements / 8; size /= 2) {
        while (malloc(size)) { // NOLINT(clang-analyzer-unix.Malloc): uses up the limit
        }
    }
    for (size_t i = 0; i < COUNT; i++) {
        elements[i][0] = elements[i][WIDTH - 1] = i * 7 % (COUNT / 4);
    }
    errno = 0;
    qsort(elements, COUNT, WIDTH, by_first_byte);
    assert(errno == 0);
    for (size_t i = 0; i < COUNT; i++) {
        assert(elements[i][0] == i / 4 && elements[i][WIDTH - 1] == i / 4);
    }
}

int main(int argc, char **argv) {
    assert(argc == 2);
    char *page = fenced_page(), *other_page = fenced_page();
    for (long round = strtol(argv[1], NULL, 10); round > 0; round--) {
        check_strings(page, other_page);
        check_numbers(page);
        if (round % 32 == 0) {
            check_sort();
        }
    }
    fesetround(FE_DOWNWARD);
    assert(strtod("-0.1", NULL) == -0x1.999999999999ap-4);
    assert(strtod("0.1", NULL) == 0x1.9999999999999p-4);
    check_sort_without_memory();
    puts("ok");
    return 0;
}
