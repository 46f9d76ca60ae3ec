#!/usr/bin/env bash
# --gdb stops in a second thread and at a child's fault, but not at the runtime's own signals.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/runtime.inc"
command -v "gdb$(! emulated || echo -multiarch)" >/dev/null || skip "gdb is not installed"

cat >family.c <<'END'
#include <pthread.h>
#include <sys/wait.h>
#include <unistd.h>
static volatile int is_spinning;
void *spin(void *name) {
    for (;;)
        is_spinning = 1;
}
void crash(void) { *(volatile int *)8 = 1; }
int main(void) {
    if (fork() == 0)
        crash();
    wait(NULL);
    pthread_create(&(pthread_t){0}, NULL, spin, "second");
    while (!is_spinning)
        continue;
    return 3;
}
END
lfi-clang -O0 -g family.c -o family
lfi-run --gdb -nx -batch -ex 'tbreak spin' -ex run -ex continue -ex 'print (char *)name' \
    -ex continue family >stdout 2>&1
address=$(sed -n 's/^This is a child process, at \(0x[0-9a-f]*\) .*/\1/p' stdout)
expect_equal "$(llvm-symbolizer-19 --obj family "$address" | head -n 1)" crash
expect_text stdout '"second"'
expect_text stdout 'exited with code 03'
