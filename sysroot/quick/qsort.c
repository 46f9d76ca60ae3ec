// qsort and qsort_r by merging, which needs under half the comparisons of musl's smoothsort. Each
// comparison is a guarded call and a guarded return.
#include "general.h"
#include "vectors.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

struct sort {
    size_t width;
    // One of these two is set.
    int (*compare)(const void *, const void *);
    int (*compare_in_context)(const void *, const void *, void *);
    void *context;
    byte *spare;
};

static int compare(const void *left, const void *right, void *opaque) {
    const struct sort *sort = opaque;
    return sort->compare ? sort->compare(left, right)
                         : sort->compare_in_context(left, right, sort->context);
}

// C wants each comparison to be of the array's own elements, so they move only after the last.
INLINE void merge(struct sort sort, size_t width, byte *start, const byte *middle,
                  const byte *end) {
    const byte *left = start, *right = middle;
    byte *to = sort.spare;
    for (; left < middle && right < end; to += width) {
        bool takes_right = __builtin_unpredictable(compare(left, right, &sort) > 0);
        __builtin_memcpy(to, takes_right ? right : left, width);
        right += width * takes_right;
        left += width * !takes_right;
    }
    size_t merged = to - sort.spare;
    memmove(start + merged, left, middle - left);
    memcpy(start, sort.spare, merged);
}

// NOLINTNEXTLINE(misc-no-recursion): each level halves the count
static void sort_by_halves(const struct sort *sort, byte *start, size_t count) {
    size_t half = count / 2;
    byte *middle = start + (half * sort->width), *end = start + (count * sort->width);
    if (half > 1) {
        sort_by_halves(sort, start, half);
    }
    if (count - half > 1) {
        sort_by_halves(sort, middle, count - half);
    }
    // With a constant width, a move needs no call.
    if (sort->width == 4) {
        merge(*sort, 4, start, middle, end);
    } else if (sort->width == 8) {
        merge(*sort, 8, start, middle, end);
    } else if (sort->width == 16) {
        merge(*sort, 16, start, middle, end);
    } else {
        merge(*sort, sort->width, start, middle, end);
    }
}

static void run(struct sort sort, void *elements, size_t count) {
    if (count < 2 || sort.width == 0) {
        return;
    }
    byte on_stack[1024];
    size_t size = count * sort.width;
    int old_errno = errno;
    sort.spare = size <= sizeof on_stack ? on_stack : malloc(size);
    errno = old_errno;
    if (sort.spare) {
        sort_by_halves(&sort, elements, count);
    } else {
        __general_qsort_r(elements, count, sort.width, compare, &sort);
    }
    if (size > sizeof on_stack) {
        free(sort.spare);
    }
}

EXPORT void qsort(void *elements, size_t count, size_t width,
                  int (*comparison)(const void *, const void *)) {
    run((struct sort){.width = width, .compare = comparison}, elements, count);
}

EXPORT void qsort_r(void *elements, size_t count, size_t width,
                    int (*comparison)(const void *, const void *, void *), void *context) {
    run((struct sort){.width = width, .compare_in_context = comparison, .context = context},
        elements, count);
}
