// Makes mimalloc the C library's allocator.
#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <unistd.h>

// mimalloc looks in /proc and /sys, which a guest never has. It gets their absence without asking,
// so that no program starts by being refused a path.
#define open(...) (-1)
#define access(...) (-1)
#define MI_SKIP_COLLECT_ON_EXIT
#include "static.c" // NOLINT(bugprone-suspicious-include): mimalloc's single-file build

// Weak, so that a program can bring its own allocator.
#define EXPORT __attribute__((weak))

// Freed segments wait in a cache, where they count against the memory limit but cannot serve a
// large request.
__attribute__((cold, noinline)) static void release_cached_segments(void) {
    _mi_segment_cache_free_all(&mi_get_default_heap()->tld->os);
}

// mimalloc does not set errno.
#define RETURN_OR_RETRY(allocation)                                                                \
    void *block = (allocation);                                                                    \
    if (__builtin_expect(block == NULL, 0)) {                                                      \
        release_cached_segments();                                                                 \
        block = (allocation);                                                                      \
        errno = block ? errno : ENOMEM;                                                            \
    }                                                                                              \
    return block

__attribute__((noinline)) static void *allocate_slowly(size_t size) {
    RETURN_OR_RETRY(mi_malloc(size));
}

// The names with underscores are what the rest of musl calls.
void *__libc_malloc(size_t size) {
    // Testing for a free block first leaves the common case with no call and no stack frame.
    if (__builtin_expect(size <= MI_SMALL_SIZE_MAX, 1)) {
        mi_heap_t *heap = mi_get_default_heap();
        mi_page_t *page = _mi_heap_get_free_small_page(heap, size);
        if (__builtin_expect(page->free != NULL, 1)) {
            [[clang::always_inline]] return _mi_page_malloc(heap, page, size, false);
        }
    }
    return allocate_slowly(size);
}

void *__libc_calloc(size_t count, size_t size) {
    RETURN_OR_RETRY(mi_calloc(count, size));
}

void *__libc_realloc(void *old, size_t size) {
    if (!old) // as for every new object of some interpreters
        return __libc_malloc(size);
    RETURN_OR_RETRY(mi_realloc(old, size));
}

EXPORT void *aligned_alloc(size_t alignment, size_t size) {
    if (alignment == 0 || !_mi_is_power_of_two(alignment)) {
        errno = EINVAL;
        return NULL;
    }
    // mi_malloc_aligned takes a small block for aligned to its size, which not all of them are.
    RETURN_OR_RETRY(mi_malloc_aligned_at(size, alignment, 0));
}

EXPORT size_t malloc_usable_size(void *block) {
    return mi_usable_size(block);
}

__attribute__((alias("mi_free"))) void __libc_free(void *);
EXPORT __attribute__((alias("mi_free"))) void free(void *);
EXPORT __attribute__((alias("__libc_malloc"))) void *malloc(size_t);
EXPORT __attribute__((alias("__libc_calloc"))) void *calloc(size_t, size_t);
EXPORT __attribute__((alias("__libc_realloc"))) void *realloc(void *, size_t);

// Segments are committed as they fill, not 32 MiB at once, so that a memory limit is not spent on
// pages that the program never asked for.
__attribute__((constructor(101))) static void commit_lazily(void) {
    mi_option_set_default(mi_option_eager_commit, 0);
}
