// Runs `polling` with more descriptors than lfi-run allows, and checks that it leaves none open.
#include "../../runtime/hosts/host.h"

static void run_role(lfi_module *module, const char *role) {
    lfi_sandbox *sandbox = instantiate(module);
    OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_DESCRIPTORS, 4096));
    CHECK(run(sandbox, WORDS(role)) == 0);
    lfi_sandbox_free(sandbox);
}

int main(void) {
    lfi_engine *engine;
    OK(lfi_engine_new(&engine));
    lfi_module *module = load(engine, "polling");
    run_role(module, "more_files_than_an_fd_set_holds");
    int count = count_descriptors();
    run_role(module, "leave_waiters_behind");
    CHECK(count_descriptors() == count);
    return 0;
}
