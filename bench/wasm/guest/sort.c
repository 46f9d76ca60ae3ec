// The baseline's qsort falls back on this when memory has run out. wasi-libc has no qsort_r.
// A comparison must not itself sort.
#include "../../../sysroot/quick/general.h"

#include <stdlib.h>

static int (*comparison)(const void *, const void *, void *);
static void *comparison_context;

static int compare_in_context(const void *left, const void *right) {
    return comparison(left, right, comparison_context);
}

void __real_qsort(void *elements, size_t count, size_t width,
                  int (*compare)(const void *, const void *));

void __general_qsort_r(void *elements, size_t count, size_t width,
                       int (*compare)(const void *, const void *, void *), void *context) {
    comparison = compare;
    comparison_context = context;
    __real_qsort(elements, count, width, compare_in_context);
}
