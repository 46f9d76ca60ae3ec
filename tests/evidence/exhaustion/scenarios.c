#include "scenarios.h"

#include <linux/futex.h>

#include "guest.h"

// Loading -----------------------------------------------------------------------------------------

static lfi_error *try_to_load(const char *path) {
    lfi_module *loaded = NULL;
    lfi_error *error = lfi_module_from_file(engine, path, &loaded);
    lfi_module_free(loaded);
    return error;
}

static lfi_error *link_importer(void) {
    const lfi_import imports[] = {{"host_first", "l(l)", doubles, NULL},
                                  {"host_second", "l(l)", doubles, NULL},
                                  {"host_third", "l(l)", doubles, NULL}};
    lfi_module *importer = NULL;
    lfi_error *error = lfi_module_from_file(engine, "importer.lfi", &importer);
    if (!error)
        error = lfi_module_link(importer, imports, COUNT(imports));
    lfi_module_free(importer);
    return error;
}

DEFINE_SCENARIO(loading, true) {
    lfi_module *unused;
    lfi_ptr address;
    if (!engine)
        NEED(lfi_engine_new(&engine));
    if (!module)
        NEED(lfi_module_from_file(engine, "servant.lfi", &module));
    EXPECT(lfi_module_address(module, "missing", &address), LFI_ERROR_NOT_FOUND);
    EXPECT(lfi_module_from_bytes(engine, "\177ELF", 4, &unused), LFI_ERROR_REJECTED);
    EXPECT(try_to_load("unguarded.lfi"), LFI_ERROR_REJECTED);
    NEED(link_importer());
    EACH(sandbox, sandboxes)
        NEED(lfi_sandbox_new(module, sandbox));
    NEED(TRY(sandboxes[2], next));
    return true;
}

SCENARIO(profiling) {
    char *lines;
    int status;
    NEED(lfi_sandbox_new(program, sandboxes));
    NEED(lfi_sandbox_perf_map(*sandboxes, &lines));
    CHECK(strstr(lines, " main\n"));
    audited_free(lines);
    NEED(lfi_sandbox_run(*sandboxes, WORDS("threads"), NULL, &status));
    return status == 0;
}

// Embedding ---------------------------------------------------------------------------------------

#define GIVES(expected, sandbox, name, ...)                                                        \
    do {                                                                                           \
        long result;                                                                               \
        NEED(try_call(sandbox, #name, LONGS(__VA_ARGS__), &result));                               \
        EQUAL(result, expected);                                                                   \
    } while (0)

// The guest is told of a shortage, or else the host is.
#define GUEST_NEEDS(sandbox, name, ...)                                                            \
    do {                                                                                           \
        long result;                                                                               \
        NEED(try_call(sandbox, "system_call", (long[7]){SYS_##name, __VA_ARGS__}, 7, &result));    \
        if (result < 0) {                                                                          \
            CHECK(is_shortage((int)-result));                                                      \
            return false;                                                                          \
        }                                                                                          \
    } while (0)

HOST_FUNCTION(calls_back) {
    long sum = 0;
    lfi_error *error = try_call(sandbox, "add", LONGS(lfi_to_int64(arguments[0]), 1), &sum);
    *result = lfi_from_int(sum);
    return error;
}

SCENARIO(calls) {
    lfi_ptr function, greeting = AT(address_of("bss_pages"));
    char *copy;
    NEED(lfi_sandbox_new(module, sandboxes));
    lfi_sandbox *sandbox = *sandboxes;
    NEED(lfi_sandbox_set_input(sandbox, "input", 5));
    NEED(lfi_sandbox_capture(sandbox, 1, 100));
    NEED(lfi_sandbox_new_callback(sandbox, "l(l)", calls_back, NULL, &function));
    GIVES(7, sandbox, apply, (long)function.bits, 5);
    NEED(lfi_sandbox_free_callback(sandbox, function));
    NEED(lfi_sandbox_write(sandbox, greeting, "hello", 6));
    GUEST_NEEDS(sandbox, write, 1, (long)greeting.bits, 5);
    EQUAL(strcmp(lfi_sandbox_output(sandbox, 1, NULL), "hello"), 0);
    NEED(lfi_sandbox_read_string(sandbox, greeting, 10, &copy));
    EQUAL(strcmp(copy, "hello"), 0);
    audited_free(copy);
    EXPECT(TRY(sandbox, peek, WILD), LFI_ERROR_TRAP);
    EXPECT(TRY(sandbox, next), LFI_ERROR_STOPPED);
    NEED(lfi_sandbox_reset(sandbox));
    GIVES(1, sandbox, next);
    return true;
}

static bool make_snapshot(lfi_sandbox *original) {
    lfi_ptr function;
    NEED(lfi_sandbox_grant(original, "tree", "/tree", LFI_READ_ONLY));
    NEED(lfi_sandbox_set_directory(original, "/tree"));
    NEED(lfi_sandbox_allow(original, LFI_CONNECT, ADDRESS));
    NEED(lfi_sandbox_new_callback(original, "l(l)", doubles, NULL, &function));
    GUEST_NEEDS(original, mmap, AREA, 8 * PAGE, RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1);
    NEED(TRY(original, poke_each, AREA, 2 * PAGE, 4, 7));
    GUEST_NEEDS(original, mprotect, AREA + 6 * PAGE, PAGE, PROT_NONE);
    NEED(lfi_snapshot_new(original, &snapshot));
    return true;
}

// Nothing of it may outlast a reset.
static bool serve_request(lfi_sandbox *sandbox, bool changes_mappings) {
    GIVES(1, sandbox, next);
    GIVES(7, sandbox, peek, AREA + 2 * PAGE);
    GIVES(0, sandbox, peek, AREA + PAGE);
    NEED(TRY(sandbox, poke_each, AREA, PAGE, 3, 9));
    NEED(lfi_sandbox_write(sandbox, AT(AREA + 4 * PAGE), "x", 1));
    if (changes_mappings) {
        GUEST_NEEDS(sandbox, madvise, AREA, 3 * PAGE, MADV_DONTNEED);
        GIVES(0, sandbox, peek, AREA + 2 * PAGE);
        GUEST_NEEDS(sandbox, mprotect, AREA + 4 * PAGE, PAGE, PROT_READ);
    }
    return true;
}

SCENARIO(snapshots) {
    NEED(lfi_sandbox_new(module, &sandboxes[0]));
    if (!make_snapshot(sandboxes[0]))
        return false;
    // By the third the runtime tracks writes. The last is in a sandbox that was freed and kept.
    for (int request = 0; request < 5; request++) {
        NEED(sandboxes[1] ? lfi_sandbox_reset(sandboxes[1])
                          : lfi_sandbox_from_snapshot(snapshot, &sandboxes[1]));
        if (!serve_request(sandboxes[1], request % 2 == 0))
            return false;
        if (request == 3) {
            NEED(lfi_sandbox_set_directory(sandboxes[1], "/"));
            NEED(lfi_sandbox_allow(sandboxes[1], LFI_LISTEN, ADDRESS));
            lfi_sandbox_free(sandboxes[1]);
            sandboxes[1] = NULL;
        }
    }
    return true;
}

SCENARIO(deadlines) {
    NEED(lfi_sandbox_new(module, sandboxes));
    NEED(lfi_sandbox_start(*sandboxes, NULL, NULL));
    NEED(lfi_sandbox_set_limit(*sandboxes, LFI_LIMIT_NANOSECONDS, MILLISECOND));
    EXPECT(TRY(*sandboxes, spin, 0), LFI_ERROR_TIMEOUT);
    NEED(lfi_sandbox_reset(*sandboxes));
    // Not pause, which on ARM64 is a poll, and so can fail for want of memory.
    EXPECT(TRY_SYSTEM(*sandboxes, futex, address_of("zeroed"), FUTEX_WAIT, 0), LFI_ERROR_TIMEOUT);
    return true;
}

// This thread has not used liblfi before.
SCENARIO(freeing) {
    lfi_sandbox_free(bystanders[1]);
    bystanders[1] = NULL;
    return true;
}

// Programs ----------------------------------------------------------------------------------------

static void audit_at_exit(const lfi_event *event, UNUSED void *data) {
    if (event->kind == LFI_EVENT_EXIT && !is_limit_real)
        audit_running_slot();
}

// `name` is a case of guest.c.
static bool run_guest(const char *name, lfi_error_kind ending) {
    int status = 0;
    NEED(lfi_sandbox_new(program, sandboxes));
    NEED(lfi_sandbox_grant(*sandboxes, "tree", "/", LFI_READ_WRITE));
    NEED(lfi_sandbox_set_stream(*sandboxes, 2, 2));
    NEED(lfi_sandbox_trace(*sandboxes, audit_at_exit, NULL));
    if (strcmp(name, "network") == 0) {
        audit_port = PORT;
        NEED(lfi_sandbox_allow(*sandboxes, LFI_LISTEN, ADDRESS));
        NEED(lfi_sandbox_allow(*sandboxes, LFI_CONNECT, ADDRESS));
    }
    EXPECT(lfi_sandbox_run(*sandboxes, WORDS(name), NULL, &status), ending);
    CHECK(status == 0 || status == STATUS_OF_SHORTAGE);
    NEED(lfi_sandbox_reset(*sandboxes));
    return status == 0;
}

#define PROGRAM(name, ending)                                                                      \
    SCENARIO(name) {                                                                               \
        return run_guest(#name, ending);                                                           \
    }
PROGRAM(files, 0)
PROGRAM(locks, 0)
PROGRAM(pipes, 0)
PROGRAM(polling, 0)
PROGRAM(processes, 0)
PROGRAM(executing, 0)
PROGRAM(threads, 0)
PROGRAM(signals, 0)
PROGRAM(mappings, 0)
PROGRAM(overflow, LFI_ERROR_TRAP)

SCENARIO(network) {
    if (!getenv("ISOLATED"))
        return true;
    return run_guest("network", 0);
}
