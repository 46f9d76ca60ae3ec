// The host uses up its own mappings, and gives them back one by one until an operation succeeds.
#include "cases.h"

#include <sys/resource.h>

static char *hoard;
static long hoard_pages, hoarded;

static void use_up_mappings(void) {
    char text[32] = "";
    int file = open("/proc/sys/vm/max_map_count", O_RDONLY);
    CHECK(read(file, text, sizeof text - 1) > 0 && close(file) == 0);
    hoard_pages = strtol(text, NULL, 10);
    if (hoard_pages > 1 << 20)
        skip_case("vm.max_map_count is too large to reach");
    // Neighbours differ in protection, so that each page is one mapping.
    hoard = mmap(NULL, hoard_pages * PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE,
                 -1, 0);
    for (hoarded = 0; mprotect(hoard + hoarded * PAGE, PAGE, hoarded % 2 ? PROT_READ : RW) == 0;)
        hoarded++;
    CHECK(errno == ENOMEM && hoarded > 1000);
}

static void succeeds_in_the_end(lfi_error *(*operation)(void), bool must_fail_first) {
    use_up_mappings();
    long failures = 0;
    for (lfi_error *error; (error = operation()); failures++) {
        REFUSED_WITH(error, HOST, "vm.max_map_count");
        CHECK(failures < 200);
        SUCCEEDS(munmap(hoard + failures * PAGE, PAGE));
    }
    SUCCEEDS(munmap(hoard + failures * PAGE, (hoard_pages - failures) * PAGE));
    CHECK(failures > 0 || !must_fail_first);
}

static lfi_sandbox *sandbox;
static lfi_snapshot *snapshot;

static lfi_error *load_module(void) {
    return lfi_module_from_file(engine, "servant.lfi", &module);
}

static lfi_error *create(void) {
    return lfi_sandbox_new(module, &sandbox);
}

static lfi_error *create_from_snapshot(void) {
    return lfi_sandbox_from_snapshot(snapshot, &sandbox);
}

static lfi_error *call(void) {
    return TRY(sandbox, add, 0, 0);
}

CASE(modules_and_sandboxes) {
    OK(lfi_engine_new(&engine));
    succeeds_in_the_end(load_module, true);
    succeeds_in_the_end(create, true);
    CALL(sandbox, next);
    SANDBOX original = sandbox;
    snapshot = snapshot_of(original);
    succeeds_in_the_end(create_from_snapshot, true);
    EQUAL(CALL(sandbox, next), 2);
    lfi_sandbox_free(sandbox);
    lfi_snapshot_free(snapshot);
}

// The runtime keeps freed sandboxes for reuse, and must give them up before it fails.
CASE(freed_sandboxes_make_way) {
    SANDBOX original = fresh();
    SNAPSHOT popular = snapshot_of(original);
    lfi_sandbox *instances[20];
    EACH(instance, instances)
        *instance = instance_of(popular);
    EACH(instance, instances)
        lfi_sandbox_free(*instance);
    use_up_mappings();
    SANDBOX another = fresh();
    EQUAL(CALL(another, next), 1);
}

static void *call_without_mappings(void *unused) {
    free(malloc(1)); // so that this thread has an arena
    succeeds_in_the_end(call, false);
    return unused;
}

CASE(a_threads_first_call) {
    sandbox = fresh();
    CALL(sandbox, next);
    join_thread(start_thread(call_without_mappings, NULL));
    EQUAL(CALL(sandbox, next), 2);
    lfi_sandbox_free(sandbox);
}

enum { SCATTERED = 20 };

// A write to good memory is never the guest's fault, and a failure leaves nothing behind.
static lfi_error *serve_request(void) {
    lfi_error *error = lfi_sandbox_reset(sandbox);
    for (long i = 0; i < SCATTERED && !error; i++) {
        long value;
        error = try_call(sandbox, "peek", LONGS(AREA + 2 * i * PAGE), &value);
        CHECK(error || value == 1);
    }
    if (!error)
        error = TRY(sandbox, poke_each, AREA, 2 * PAGE, SCATTERED, 2);
    return error;
}

// By now the runtime watches for its writes.
static void make_much_used_sandbox(void) {
    SANDBOX original = fresh();
    map_at(original, AREA, 2 * SCATTERED * PAGE, RW);
    CALL(original, poke_each, AREA, PAGE, 2 * SCATTERED, 1);
    snapshot = snapshot_of(original);
    sandbox = instance_of(snapshot);
    for (int i = 0; i < 6; i++) {
        CALL(sandbox, next);
        OK(lfi_sandbox_reset(sandbox));
    }
}

CASE(writes_and_resets) {
    make_much_used_sandbox();
    succeeds_in_the_end(serve_request, false);
    map_at(sandbox, AREA + PAGE, PAGE, PROT_READ);
    succeeds_in_the_end(serve_request, false);
    OK(serve_request());
    lfi_sandbox_free(sandbox);
    lfi_snapshot_free(snapshot);
}

// Under `ulimit -d` a page may not become writable either.
CASE(writes_past_the_limit_on_data) {
    for (int by_host = 0; by_host < 2; by_host++) {
        make_much_used_sandbox();
        CALL(sandbox, next);
        struct rlimit limit;
        SUCCEEDS(getrlimit(RLIMIT_DATA, &limit));
        SUCCEEDS(setrlimit(RLIMIT_DATA, &(struct rlimit){PAGE, limit.rlim_max}));
        lfi_error *error =
            by_host ? lfi_sandbox_write(sandbox, AT(AREA), "", 1) : TRY(sandbox, poke, AREA, 0);
        SUCCEEDS(setrlimit(RLIMIT_DATA, &limit));
        REFUSED(error, HOST);
        lfi_sandbox_free(sandbox);
        sandbox = instance_of(snapshot);
        OK(serve_request());
        lfi_sandbox_free(sandbox);
        lfi_snapshot_free(snapshot);
    }
}

// Each island of the snapshot's data has to be zeroed, and must not take a mapping meanwhile.
CASE(zeroing_islands_takes_few_mappings) {
    enum { ISLANDS = 500, LEFT = 100 };
    SANDBOX original = fresh();
    map_at(original, AREA, 2 * ISLANDS * PAGE, RW);
    CALL(original, poke_each, AREA, 2 * PAGE, ISLANDS, 1);
    SNAPSHOT islands = snapshot_of(original);
    SANDBOX copy = instance_of(islands);
    EQUAL(CALL(copy, peek, AREA), 1);
    use_up_mappings();
    SUCCEEDS(munmap(hoard, LEFT * PAGE));
    map_at(copy, AREA, 2 * ISLANDS * PAGE, PROT_READ);
    EQUAL(CALL(copy, peek, AREA + 2 * (ISLANDS - 1) * PAGE), 0);
    SUCCEEDS(munmap(hoard + LEFT * PAGE, (hoard_pages - LEFT) * PAGE));
}
