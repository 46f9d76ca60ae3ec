#!/usr/bin/env bash
# Guests run in a process that may not make memory executable, as under systemd's MemoryDenyWriteExecute.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/runtime.inc"
if emulated; then skip "the emulator makes code of its own"; fi

cat >harden.c <<'END'
#include <sys/prctl.h>
#include <unistd.h>
int main(int count, char **arguments) {
    enum { SET_MDWE = 65, REFUSE_EXEC_GAIN = 1 };
    if (prctl(SET_MDWE, REFUSE_EXEC_GAIN, 0, 0, 0) != 0)
        return 1;
    return count > 1 ? execvp(arguments[1], arguments + 1) : 0;
}
END
host_cc harden.c -o harden
./harden || skip "this needs Linux 6.3"

cat >texts.c <<'END'
#include <pthread.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>
static void *say(void *word) {
    dprintf(1, "%s ", (char *)word);
    return NULL;
}
static int on_thread(char *word) {
    pthread_t thread;
    return pthread_create(&thread, NULL, say, word) || pthread_join(thread, NULL);
}
int main(void) {
    int status = on_thread("parent");
    if (status == 0 && fork() == 0)
        return on_thread("child");
    return wait(&status) < 0 || status != 0;
}
END
lfi-clang -O1 texts.c -o texts
expect_equal "$(./harden lfi-run texts)" 'parent child '
expect_equal "$(lfi-run texts)" 'parent child '
