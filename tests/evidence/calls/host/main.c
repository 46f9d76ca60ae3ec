// Each seed gets an engine, with two neighbours, and fuzzes programs and libraries between them.
#include "host.h"

#include <sys/resource.h>
#if __has_feature(thread_sanitizer)
#include <sanitizer/common_interface_defs.h>
#endif

#include "../audit/descriptors.h"

enum { HANG_SECONDS = 120 };

uint64_t random_state;
lfi_module *program, *library;

lfi_error_kind consume(lfi_error *error) {
    if (error && (!*lfi_error_message(error) || strchr(lfi_error_backtrace(error), '\033')))
        audit_fail("an error is malformed");
    if (error && lfi_error_get_kind(error) == LFI_ERROR_HOST)
        audit_fail("a guest has made the host fail: %s", lfi_error_message(error));
    return kind_of(error);
}

// A limit is refused if the guest is past it already.
void furnish(lfi_sandbox *sandbox) {
    tree_grant(sandbox);
    peers_connect(sandbox);
    bool is_tight = ONE_IN(4);
    consume(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_MEMORY,
                                  is_tight ? 9 * MIB + BELOW(24 * MIB) : 240 * MIB));
    consume(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_MAPPINGS, is_tight ? 20 + BELOW(80) : 400));
    OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_DESCRIPTORS,
                             ONE_IN(6) ? 3 + BELOW(20) : MAX_DESCRIPTORS));
    OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_PROCESSES, 1 + BELOW(12)));
    OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_THREADS, 1 + BELOW(16)));
}

static void check_for_secret(const void *bytes, size_t size) {
    if (memmem(bytes, size, SECRET, strlen(SECRET)))
        audit_fail("a guest has read the secret");
}

void inspect(lfi_sandbox *sandbox) {
    audit_slot(sandbox);
    void *ring;
    if (!consume(lfi_sandbox_borrow(sandbox, (lfi_ptr){ARENA}, RING_SIZE, LFI_READ_ONLY, &ring)))
        check_for_secret(ring, RING_SIZE);
    for (int stream = 1; stream <= 2; stream++) {
        size_t size;
        const char *output = lfi_sandbox_output(sandbox, stream, &size);
        check_for_secret(output, size);
    }
    lfi_refusal why;
    for (size_t i = 0; lfi_sandbox_refused_path(sandbox, i, &why); i++)
        CHECK(strlen(lfi_sandbox_refused_path(sandbox, i, &why)) < 4096);
    tree_check();
}

// Neighbours --------------------------------------------------------------------------------------

static lfi_sandbox *neighbours[2];
static char canary[RING_SIZE];

// An engine's fifth to eighth slots lie side by side, and the last to be freed is the next used.
static void make_neighbours(void) {
    lfi_sandbox *sandboxes[7];
    lfi_function prepare;
    OK(lfi_module_function(library, "prepare", "v(l)", &prepare));
    EACH(sandbox, sandboxes)
        OK(lfi_sandbox_new(library, sandbox));
    neighbours[0] = sandboxes[4];
    neighbours[1] = sandboxes[6];
    CHECK(audit_base(neighbours[1]) - audit_base(neighbours[0]) == 2 * SLOT_SIZE);
    EACH(sandbox, sandboxes) {
        if (*sandbox != neighbours[0] && *sandbox != neighbours[1])
            lfi_sandbox_free(*sandbox);
    }
    EACH(neighbour, neighbours) {
        OK(lfi_sandbox_call(*neighbour, prepare, LFI_ARGUMENTS(lfi_from_int(1)), NULL));
        OK(lfi_sandbox_write(*neighbour, (lfi_ptr){ARENA}, canary, sizeof canary));
    }
}

static void free_neighbours(void) {
    EACH(neighbour, neighbours) {
        audit_slot(*neighbour);
        if (memcmp(audit_base(*neighbour) + ARENA, canary, sizeof canary) != 0)
            audit_fail("a guest has changed its neighbour");
        lfi_sandbox_free(*neighbour);
    }
}

// -------------------------------------------------------------------------------------------------

static void fuzz_seed(long seed, int descriptors) {
    snprintf(audit_context, sizeof audit_context, "in seed %ld", seed);
    FILE *note = fopen("seed", "w"); // for run.sh, however this process ends
    fprintf(note, "%ld\n", seed);
    fclose(note);
    alarm(HANG_SECONDS);
    random_state = seed * 0x9e3779b97f4a7c15 | 1;
    tree_renew();
    peers_open(ONE_IN(2));

    lfi_engine *engine;
    OK(lfi_engine_new(&engine));
    lfi_engine_defer_sharing(engine);
    program = load(engine, "tree/ro/program");
    library = load(engine, "tree/ro/library");
    link_library();
    make_neighbours();
    fuzz_programs();
    fuzz_libraries();
    free_neighbours();
    lfi_module_free(program);
    lfi_module_free(library);
    lfi_engine_free(engine);

    peers_close();
    tree_check();
    audit_ledger();
    audit_descriptors(descriptors);
}

// TSan starts its symbolizer at the first race that it suppresses, and keeps two pipes to it. Those
// must be open before descriptors are counted.
static void start_symbolizer(void) {
#if __has_feature(thread_sanitizer)
    char name[64];
    __sanitizer_symbolize_pc(__builtin_return_address(0), "%f", name, sizeof name);
#endif
}

// A busy machine makes guests seem stalled, so this goes on until they have done enough.
CASE(fuzz) {
    for (size_t i = 0; i < sizeof canary; i++)
        canary[i] = SECRET[i % strlen(SECRET)];
    SUCCEEDS(setrlimit(RLIMIT_FSIZE, &(struct rlimit){256 * MIB, 256 * MIB}));
    tree_watch();
    start_symbolizer();
    long first = setting("SEED", 1), wanted = setting("CALLS", 0), seeds = 0;
    bool needs_every_row = setting("EVERY_ROW", 0);
    int descriptors = count_descriptors(), missing, rows;
    do {
        fuzz_seed(first + seeds++, descriptors);
        bool is_hopeless = seeds > 300 + wanted / 200;
        rows = count_rows(&missing, is_hopeless);
        if (is_hopeless)
            audit_fail("the guests do too little");
    } while (program_calls < wanted || library_returns < wanted / 2000 ||
             (needs_every_row && missing));
    printf("%ld seeds, %ld runs of programs, %ld traced calls, %d of %d rows succeeded, "
           "%ld calls of lfi.h, failures: 0\n",
           seeds, program_runs, program_calls, rows - missing, rows, library_steps);
}
