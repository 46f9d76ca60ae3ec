// Usage: late_loader LIBLFI   Loads it too late to replace sigaction.
#include "../../runtime/check.h"

#include <dlfcn.h>
#include <lfi.h>

static void *library;
#define LATE(name) ((__typeof__(name) *)dlsym(library, #name))

static lfi_error *create(lfi_engine *engine, const char *path, lfi_sandbox **sandbox) {
    lfi_module *module;
    CHECK(!LATE(lfi_module_from_file)(engine, path, &module));
    return LATE(lfi_sandbox_new)(module, sandbox);
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    library = dlopen(arguments[1], RTLD_NOW);
    check_at(library, __LINE__, dlerror());
    lfi_engine *engine;
    lfi_sandbox *sandbox = NULL;
    int status;
    CHECK(!LATE(lfi_engine_new)(&engine) && !create(engine, "tool", &sandbox));
    CHECK(!LATE(lfi_sandbox_run)(sandbox, (const char *[]){"", "exit", "6", NULL}, NULL, &status));
    CHECK(status == 6);
    lfi_error *error = create(engine, "servant.lfi", &sandbox);
    CHECK(error);
    puts(LATE(lfi_error_message)(error));
    return 0;
}
