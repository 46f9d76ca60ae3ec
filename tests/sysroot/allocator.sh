#!/usr/bin/env bash
# malloc reports failure as C says, lets a program use its memory limit, and can be replaced.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

cat >limit.c <<'EOF'
#include <assert.h>
#include <errno.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#define FAILS(call, error) (errno = 0, (call) == NULL && errno == (error))
int main(void) {
    void *block = malloc(24), *aligned;
    assert((uintptr_t)block % 16 == 0);
    assert(FAILS(malloc(SIZE_MAX), ENOMEM) && FAILS(calloc(SIZE_MAX / 2, 4), ENOMEM));
    assert(FAILS(realloc(block, 1 << 30), ENOMEM) && FAILS(aligned_alloc(24, 8), EINVAL));
    assert(posix_memalign(&aligned, 1 << 20, 10) == 0 && (uintptr_t)aligned % (1 << 20) == 0);
    for (size_t alignment = 8; alignment <= 4096; alignment *= 2)
        for (size_t size = 8; size <= 8192; size += 8) {
            aligned = aligned_alloc(alignment, size);
            assert(aligned && (uintptr_t)aligned % alignment == 0);
            free(aligned);
        }

    void **list = NULL;
    size_t total = 0;
    for (void **node; (node = malloc(1024)); list = node, total += 1024)
        *node = list;
    assert(errno == ENOMEM && total > 170 << 20 && total < 200 << 20);
    for (void **next; list; list = next)
        next = *list, free(list);
    assert(malloc(120 << 20));
    puts("ok");
}
EOF
lfi-clang -O1 -fno-builtin limit.c -o limit
expect_equal "$(lfi-run --memory 200M limit)" ok

cat >own.c <<'EOF'
#include <stdlib.h>
#include <string.h>
static char arena[4096];
void *malloc(size_t size) { return arena; }
void free(void *block) {}
size_t strlen(const char *text) { return 1; }
static void done(void) {}
int main(void) { return atexit(done) || strdup("a") != arena || !strchr(arena, 'a'); }
EOF
lfi-clang -fno-builtin own.c -o own
expect_status 0 lfi-run own
