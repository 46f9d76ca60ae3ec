// CYCLES, from the environment, is the number of create, call, trap and reset cycles.
#include "cases.h"

#include <malloc.h>

enum { THREADS = 4, ROUNDS = 10, WARM_UP_ROUNDS = 2 };

static lfi_snapshot *snapshot;
static long cycles_per_thread;

HOST_FUNCTION(fails) {
    return lfi_error_new("no");
}

static void stop_somehow(lfi_sandbox *sandbox, long way) {
    if (way == 0) {
        REFUSED(TRY(sandbox, apply, callback(sandbox, fails, NULL), 0), CUSTOM);
    } else if (way == 1) {
        OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_NANOSECONDS, 10000));
        REFUSED(TRY(sandbox, block, 0), TIMEOUT);
        OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_NANOSECONDS, 0));
    } else {
        lfi_sandbox_interrupt(sandbox);
        REFUSED(TRY(sandbox, next), INTERRUPTED);
    }
    OK(lfi_sandbox_reset(sandbox));
}

// Each cycle has the plain steps, and some hold a resource more.
static void cycle(long extra) {
    SANDBOX sandbox = extra == 0 ? fresh() : instance_of(snapshot);
    EQUAL(CALL(sandbox, apply, callback(sandbox, doubles, NULL), extra), 2 * extra + 1);
    if (extra == 1) {
        OK(lfi_sandbox_capture(sandbox, 1, 100));
        OK(lfi_sandbox_set_input(sandbox, "input", 5));
        EQUAL(CALL(sandbox, print, guest_string(sandbox, "text")), 6);
    } else if (extra == 2) {
        OK(lfi_sandbox_grant(sandbox, ".", "/", LFI_READ_ONLY));
        EQUAL(SYSTEM(sandbox, pipe2, address_of("zeroed")), 0);
    } else if (extra == 3) {
        map_at(sandbox, AREA, MIB, RW);
        CALL(sandbox, poke, AREA, 1);
    } else if (extra == 4) {
        lfi_snapshot_free(snapshot_of(sandbox));
    } else if (extra < 8 && extra > 4) {
        stop_somehow(sandbox, extra - 5);
    }
    EQUAL(CALL(sandbox, next), 1);
    TRAPS(TRY(sandbox, peek, WILD), MEMORY);
    OK(lfi_sandbox_reset(sandbox));
    EQUAL(CALL(sandbox, next), 1);
}

static void *churn(void *seed) {
    uint64_t state = (uint64_t)seed;
    for (long i = 0; i < cycles_per_thread; i++)
        cycle(random_below(&state, 64));
    return NULL;
}

// From /proc/self/status, in KiB.
static long status_field(const char *name) {
    FILE *status = fopen("/proc/self/status", "r");
    char line[256] = "";
    while (strncmp(line, name, strlen(name)) != 0)
        CHECK(fgets(line, sizeof line, status));
    fclose(status);
    return strtol(line + strlen(name), NULL, 10);
}

// The runtime keeps a few slots for reuse, in varying states. The slack allows for that, whatever
// the number of cycles.
static struct {
    const char *name;
    long slack, warm, now;
} measures[] = {{.name = "descriptors"},
                {.name = "mappings", .slack = 150},
                {.name = "heap KiB", .slack = 64},
                {.name = "resident KiB", .slack = 8192},
                {.name = "page table KiB", .slack = 1024}};

static void measure(bool is_warming_up) {
    long values[] = {count_descriptors(), count_mappings(), (long)mallinfo2().uordblks / 1024,
                     status_field("RssAnon:") + status_field("RssShmem:"), status_field("VmPTE:")};
    EACH(each, measures) {
        each->now = values[each - measures];
        if (is_warming_up)
            each->warm = each->now;
    }
}

CASE(nothing_grows) {
    long cycles = setting("CYCLES", 8000);
    cycles_per_thread = cycles / ROUNDS / THREADS;
    int descriptors = count_descriptors();
    lfi_sandbox *original = fresh();
    snapshot = snapshot_of(original);
    lfi_sandbox_free(original);
    for (long round = 0; round < ROUNDS; round++) {
        pthread_t threads[THREADS];
        EACH(thread, threads)
            *thread = start_thread(churn, (void *)(1 + round * THREADS + (thread - threads)));
        EACH(thread, threads)
            join_thread(*thread);
        measure(round < WARM_UP_ROUNDS);
    }
    EACH(each, measures) {
        fprintf(stderr, "%-15s %6ld after %ld cycles, %6ld after %ld\n", each->name, each->warm,
                cycles / ROUNDS * WARM_UP_ROUNDS, each->now, cycles);
    }
    // A sanitizer or an emulator has memory of its own, which grows.
    for (size_t i = 0; i < (is_sanitized() || getenv("EMULATED") ? 1 : COUNT(measures)); i++)
        check_at(measures[i].now <= measures[i].warm + measures[i].slack, __LINE__,
                 measures[i].name);
    lfi_snapshot_free(snapshot);
    free_module_and_engine();
    EQUAL(count_descriptors(), descriptors);
}
