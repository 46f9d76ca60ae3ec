#ifndef HOST_H
#define HOST_H

#include "../check.h"

#include <dirent.h>
#include <lfi.h>

static inline void check_ok_at(lfi_error *error, int line) {
    check_at(!error, line, error ? lfi_error_message(error) : "");
}

#define OK(call) check_ok_at((call), __LINE__)
#define WORDS(...) ((const char *const[]){"guest", __VA_ARGS__, NULL})

static inline lfi_error_kind kind_of(lfi_error *error) {
    lfi_error_kind kind = error ? lfi_error_get_kind(error) : 0;
    lfi_error_free(error);
    return kind;
}

static inline lfi_module *load(lfi_engine *engine, const char *path) {
    lfi_module *module;
    OK(lfi_module_from_file(engine, path, &module));
    return module;
}

static inline lfi_sandbox *instantiate(lfi_module *module) {
    lfi_sandbox *sandbox;
    OK(lfi_sandbox_new(module, &sandbox));
    OK(lfi_sandbox_set_stream(sandbox, 2, 2));
    return sandbox;
}

static inline int run(lfi_sandbox *sandbox, const char *const *arguments) {
    int status;
    OK(lfi_sandbox_run(sandbox, arguments, NULL, &status));
    return status;
}

static inline bool is_sanitized(void) {
    return __has_feature(address_sanitizer) || __has_feature(thread_sanitizer);
}

// By this name even an emulator shows the kernel's own list.
static inline int count_mappings(void) {
    FILE *maps = fopen("/proc/thread-self/maps", "r");
    int count = 0;
    for (int byte; (byte = getc(maps)) != EOF;)
        count += byte == '\n';
    fclose(maps);
    return count;
}

static inline int count_entries(const char *path) {
    DIR *directory = opendir(path);
    int count = 0;
    while (readdir(directory))
        count++;
    closedir(directory);
    return count;
}

static inline int count_descriptors(void) {
    return count_entries("/proc/self/fd");
}

#endif
