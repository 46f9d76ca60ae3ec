// Many sandboxes in one process, on several threads.
#include "host.h"

#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>

enum { THREADS = 4, ROUNDS = 50, LIVE_SANDBOXES = 1000 };

static lfi_module *tool, *traps, *tenant;

static void *churn(void *unused) {
    for (int round = 0; round < ROUNDS; round++) {
        lfi_sandbox *clean = instantiate(tenant), *faulty = instantiate(traps);
        lfi_sandbox *slow = instantiate(tool), *reader = instantiate(tool);
        int status;
        lfi_error *error = lfi_sandbox_run(faulty, WORDS("wild_load"), NULL, &status);
        CHECK(error && lfi_error_signal(error) == SIGSEGV &&
              lfi_error_address(error) == 0xe0000000);
        CHECK(strstr(lfi_error_backtrace(error), "wild_load") && kind_of(error) == LFI_ERROR_TRAP);
        OK(lfi_sandbox_set_limit(slow, LFI_LIMIT_NANOSECONDS, 1 + round * 20000));
        error = lfi_sandbox_run(slow, WORDS(round % 2 ? "spin" : "pause"), NULL, &status);
        CHECK(kind_of(error) == LFI_ERROR_TIMEOUT);
        CHECK(run(clean, WORDS("fresh")) == 0);
        OK(lfi_sandbox_grant(reader, ".", "/a/b", LFI_READ_ONLY));
        CHECK(run(reader, WORDS("cat", "/a/b/locked")) == 0);
        lfi_sandbox_free(faulty);
        lfi_sandbox_free(slow);
        lfi_sandbox_free(reader);
        lfi_sandbox_free(clean);
    }
    return unused;
}

static void churn_on_threads(void) {
    pthread_t threads[THREADS];
    for (int i = 0; i < THREADS; i++)
        CHECK(pthread_create(&threads[i], NULL, churn, NULL) == 0);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void all_at_once(void) {
    static lfi_sandbox *sandboxes[LIVE_SANDBOXES];
    int before = count_mappings();
    for (int i = 0; i < LIVE_SANDBOXES; i++)
        sandboxes[i] = instantiate(tool);
    CHECK(count_mappings() - before <= 8 * LIVE_SANDBOXES);
    for (int i = 0; i < LIVE_SANDBOXES; i++) {
        CHECK(run(sandboxes[i], WORDS("exit", "3")) == 3);
        lfi_sandbox_free(sandboxes[i]);
    }
    CHECK(count_mappings() - before < 50);
}

static void mappings_are_bounded(void) {
    lfi_sandbox *sandbox = instantiate(tenant);
    OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_MAPPINGS, 100));
    int before = count_mappings();
    CHECK(run(sandbox, WORDS("fragment")) == 0);
    CHECK(count_mappings() - before <= 100);
    lfi_sandbox_free(sandbox);
}

static void *hold_lock(void *sandbox) {
    CHECK(run(sandbox, WORDS("lock", "locked")) == 0);
    return NULL;
}

static void locks_exclude_other_sandboxes(void) {
    lfi_sandbox *holder = instantiate(tool), *rival = instantiate(tool);
    int input[2], output[2], status;
    CHECK(pipe(input) == 0 && pipe(output) == 0);
    OK(lfi_sandbox_set_stream(holder, 0, input[0]));
    OK(lfi_sandbox_set_stream(holder, 1, output[1]));
    OK(lfi_sandbox_grant(holder, ".", "/", LFI_READ_WRITE));
    OK(lfi_sandbox_grant(rival, ".", "/", LFI_READ_WRITE));
    OK(lfi_sandbox_set_limit(rival, LFI_LIMIT_NANOSECONDS, 20000000));
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, hold_lock, holder) == 0);
    CHECK(read(output[0], &status, 1) == 1);
    lfi_error *error = lfi_sandbox_run(rival, WORDS("wait-for-lock", "locked"), NULL, &status);
    CHECK(kind_of(error) == LFI_ERROR_TIMEOUT);
    close(input[1]);
    pthread_join(thread, NULL);
    CHECK(close(input[0]) == 0 && close(output[0]) == 0 && close(output[1]) == 0);
    lfi_sandbox_free(holder);
    lfi_sandbox_free(rival);
}

static void misuse(lfi_engine *engine) {
    lfi_module *module = NULL;
    CHECK(kind_of(lfi_module_from_bytes(engine, NULL, 0, &module)) == LFI_ERROR_REJECTED);
    CHECK(kind_of(lfi_module_from_file(engine, "missing", &module)) == LFI_ERROR_NOT_FOUND);
    CHECK(!module);
    lfi_sandbox *sandbox = instantiate(tool);
    CHECK(kind_of(lfi_sandbox_set_stream(sandbox, 3, 0)) == LFI_ERROR_USAGE);
    CHECK(kind_of(lfi_sandbox_set_stream(sandbox, 0, -1)) == LFI_ERROR_USAGE);
    CHECK(kind_of(lfi_sandbox_set_limit(sandbox, 0, 1)) == LFI_ERROR_USAGE);
    CHECK(kind_of(lfi_sandbox_grant(sandbox, ".", "/", 0)) == LFI_ERROR_USAGE);
    static char long_word[3 * MIB];
    memset(long_word, 'a', sizeof long_word - 1);
    int status;
    CHECK(kind_of(lfi_sandbox_run(sandbox, WORDS(long_word), NULL, &status)) == LFI_ERROR_USAGE);
    CHECK(run(sandbox, WORDS("exit", "0")) == 0);
    CHECK(kind_of(lfi_sandbox_run(sandbox, NULL, NULL, &status)) == LFI_ERROR_USAGE);
    lfi_sandbox_free(sandbox);
}

// A module needs neither the bytes that it came from, nor the handles of its makers.
static void outlive_the_source(lfi_engine *engine) {
    static char bytes[8 * MIB];
    int file = open("tool", O_RDONLY);
    ssize_t size = read(file, bytes, sizeof bytes);
    close(file);
    lfi_module *module;
    OK(lfi_module_from_bytes(engine, bytes, size, &module));
    memset(bytes, 0, sizeof bytes);
    lfi_sandbox *sandbox = instantiate(module);
    lfi_module_free(module);
    lfi_engine_free(engine);
    CHECK(run(sandbox, WORDS("exit", "9")) == 9);
    lfi_sandbox_free(sandbox);
}

static int count_shared_mappings(void) {
    FILE *maps = fopen("/proc/thread-self/maps", "r");
    int count = 0;
    for (char line[512]; fgets(line, sizeof line, maps);)
        count += strstr(line, "lfi-module") != NULL;
    fclose(maps);
    return count;
}

// By default, all that sandboxes share is made at loading.
static void later_sandboxes_need_no_descriptor(lfi_engine *engine) {
    lfi_module *module = load(engine, "tool");
    struct rlimit limit;
    CHECK(getrlimit(RLIMIT_NOFILE, &limit) == 0);
    CHECK(setrlimit(RLIMIT_NOFILE, &(struct rlimit){0, limit.rlim_max}) == 0);
    lfi_sandbox *first, *second;
    OK(lfi_sandbox_new(module, &first));
    OK(lfi_sandbox_new(module, &second));
    CHECK(setrlimit(RLIMIT_NOFILE, &limit) == 0);
    lfi_sandbox_free(first);
    lfi_sandbox_free(second);
    lfi_module_free(module);
}

// The first sandbox of a program then maps only its data from a file. The rest map its text and
// constants too, which are the same bytes, even if the first has gone.
static void sharing_is_deferred(lfi_engine *engine) {
    enum { TEXT = 2 * MIB, SAMPLE_SIZE = 128 << 10 };
    static char first_bytes[SAMPLE_SIZE], later_bytes[SAMPLE_SIZE];
    lfi_engine_defer_sharing(engine);
    lfi_module *module = load(engine, "tool");
    int before = count_shared_mappings();
    lfi_sandbox *first = instantiate(module);
    CHECK(count_shared_mappings() == before + 1);
    OK(lfi_sandbox_read(first, first_bytes, (lfi_ptr){TEXT}, SAMPLE_SIZE));
    CHECK(kind_of(lfi_sandbox_write(first, (lfi_ptr){TEXT}, first_bytes, 1)) != 0);
    for (int round = 0; round < 2; round++) {
        CHECK(run(first, WORDS("exit", "4")) == 4);
        OK(lfi_sandbox_reset(first));
    }
    lfi_sandbox_free(first);

    lfi_sandbox *later = instantiate(module);
    CHECK(count_shared_mappings() > before + 1);
    OK(lfi_sandbox_read(later, later_bytes, (lfi_ptr){TEXT}, SAMPLE_SIZE));
    CHECK(memcmp(first_bytes, later_bytes, SAMPLE_SIZE) == 0);
    CHECK(run(later, WORDS("exit", "5")) == 5);
    lfi_sandbox_free(later);
    lfi_module_free(module);
}

// A guest knows its slot's base, so no slot may land beside the host's libraries, even when the
// engine's first choice is taken.
static void slots_keep_away_from_libraries(void) {
    const size_t tebibyte = (size_t)1 << 40, size = 17 * tebibyte;
    char *obstacle = (char *)(tebibyte / 2);
    CHECK(mmap(obstacle, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) == obstacle);
    lfi_engine *engine;
    OK(lfi_engine_new(&engine));
    lfi_module *module = load(engine, "tool");
    lfi_sandbox *sandbox = instantiate(module);

    FILE *maps = fopen("/proc/self/maps", "r");
    char line[512] = "";
    while (!strstr(line, "lfi-module"))
        CHECK(fgets(line, sizeof line, maps));
    CHECK(llabs(strtoll(line, NULL, 16) - (long long)stdout) > (long long)tebibyte);
    fclose(maps);
    lfi_sandbox_free(sandbox);
    lfi_module_free(module);
    lfi_engine_free(engine);
    SUCCEEDS(munmap(obstacle, size));
}

int main(void) {
    if (!is_sanitized()) // whose shadow memory is in the way
        slots_keep_away_from_libraries();
    int descriptors = count_descriptors();
    lfi_engine *engine;
    OK(lfi_engine_new(&engine));
    tool = load(engine, "tool");
    traps = load(engine, "traps");
    tenant = load(engine, "tenant");

    later_sandboxes_need_no_descriptor(engine);
    sharing_is_deferred(engine);
    misuse(engine);
    churn_on_threads();
    all_at_once();
    mappings_are_bounded();
    locks_exclude_other_sandboxes();

    lfi_module_free(tool);
    lfi_module_free(traps);
    lfi_module_free(tenant);
    outlive_the_source(engine);
    CHECK(count_descriptors() == descriptors);
    return 0;
}
