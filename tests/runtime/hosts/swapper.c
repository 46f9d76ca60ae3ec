// Runs a guest in "granted" while another thread keeps swapping names there for links.
#include "host.h"

#include <pthread.h>

static void *swap_forever(void *unused) {
    while (renameat2(AT_FDCWD, "granted/directory", AT_FDCWD, "link-to-directory",
                     RENAME_EXCHANGE) == 0 &&
           renameat2(AT_FDCWD, "granted/file", AT_FDCWD, "link-to-file", RENAME_EXCHANGE) == 0)
        continue;
    CHECK(false);
    return unused;
}

lfi_sandbox *sandbox; // global, so that it is no leak

int main(void) {
    lfi_engine *engine;
    OK(lfi_engine_new(&engine));
    sandbox = instantiate(load(engine, "tenant"));
    OK(lfi_sandbox_grant(sandbox, "granted", "/", LFI_READ_WRITE));
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, swap_forever, NULL) == 0);
    return run(sandbox, WORDS("race"));
}
