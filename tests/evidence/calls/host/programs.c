// Runs the fuzzer as a program, and counts which calls succeed.
#include "host.h"

enum { RUNS = 4, MOST_CALLS = 6000, YIELD = 0x8000, ROWS = 512, THREADS = 64 };
enum { TICK = MILLISECOND, IDLE_TICKS = 40 };

atomic_long program_calls;
long program_runs;
static atomic_bool has_succeeded[ROWS];
// For each thread, a call of which no return has been seen.
static _Atomic uint64_t unreturned[THREADS];
static atomic_bool is_over;

// Relaxed, so that they order nothing for TSan.
#define GET(place) atomic_load_explicit(&(place), memory_order_relaxed)
#define SET(place, value) atomic_store_explicit(&(place), value, memory_order_relaxed)

static void note_success(uint64_t number) {
    SET(has_succeeded[number == YIELD ? ROWS - 1 : number], true);
}

// Some calls succeed by not returning, and some by being interrupted.
static void count_call(const lfi_event *event) {
    _Atomic uint64_t *last = &unreturned[event->thread % THREADS];
    uint64_t number = event->number, earlier = GET(*last);
    SET(*last, event->kind == LFI_EVENT_CALL ? number : 0);
    if (event->kind == LFI_EVENT_CALL) {
        atomic_fetch_add_explicit(&program_calls, 1, memory_order_relaxed);
        if (earlier == SYS_execve || earlier == SYS_execveat || earlier == SYS_rt_sigreturn)
            note_success(earlier);
        if (number == SYS_exit || number == SYS_exit_group)
            note_success(number);
    } else if (event->kind == LFI_EVENT_RETURN && event->name) {
        bool only_waits = number == SYS_rt_sigsuspend || strcmp(event->name, "pause") == 0;
        if (only_waits ? event->result == -EINTR : event->result >= 0)
            note_success(number);
    }
}

static void on_event(const lfi_event *event, void *unused) {
    (void)unused;
    count_call(event);
    if (event->kind == LFI_EVENT_EXIT)
        audit_running_slot();
}

int count_rows(int *missing, bool names_them) {
    int rows = *missing = 0;
    for (int row = 0; row < ROWS; row++) {
        const char *name = audit_call_name(row == ROWS - 1 ? YIELD : row);
        bool needs_address = row == SYS_bind || row == SYS_listen || row == SYS_accept ||
                             row == SYS_accept4 || row == SYS_connect;
        if (!name || (needs_address && !getenv("ISOLATED")))
            continue;
        rows++;
        *missing += !has_succeeded[row];
        if (names_them && !has_succeeded[row])
            fprintf(stderr, "never succeeded: %s\n", name);
    }
    return rows;
}

// Rouses a guest that has stalled, and stops one that stays so or has done enough.
static void *attend(void *sandbox) {
    long first = GET(program_calls), seen = first, idle = 0;
    while (!is_over) {
        sleep_for(TICK);
        peers_serve();
        long calls = GET(program_calls);
        idle = calls == seen ? idle + 1 : 0;
        seen = calls;
        if (idle)
            lfi_sandbox_signal(sandbox, idle % 2 ? LFI_FOREGROUND : LFI_FIRST_PROCESS,
                               idle % 4 == 3 ? SIGCONT : SIGALRM);
        if (idle > IDLE_TICKS || calls - first > MOST_CALLS)
            lfi_sandbox_interrupt(sandbox);
    }
    return NULL;
}

// A tracer changes the runtime's paths, so some runs have none. Those seem to have stalled.
static void run_once(lfi_sandbox *sandbox) {
    char seed[32];
    snprintf(seed, sizeof seed, "%ld", BELOW(INT32_MAX));
    furnish(sandbox);
    OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_NANOSECONDS, ONE_IN(8) ? BELOW(20 * TICK) : 0));
    OK(lfi_sandbox_trace(sandbox, ONE_IN(5) ? NULL : on_event, NULL));
    if (ONE_IN(2))
        OK(lfi_sandbox_give_terminal(sandbox));
    EACH(number, unreturned)
        *number = 0;

    is_over = false;
    pthread_t attendant = start_thread(attend, sandbox);
    const char *environment[] = {getenv("ISOLATED") ? "ISOLATED=1" : NULL, NULL};
    int status;
    lfi_error *error = lfi_sandbox_run(sandbox, WORDS(seed), environment, &status);
    is_over = true;
    join_thread(attendant);
    if (setting("VERBOSE", 0))
        fprintf(stderr, "%ld calls: %s\n", program_calls,
                error ? lfi_error_message(error) : "exit");
    consume(error);
    program_runs++;
    inspect(sandbox);
    OK(lfi_sandbox_reset(sandbox));
    audit_slot(sandbox);
    audit_budget(sandbox);
}

void fuzz_programs(void) {
    lfi_sandbox *sandbox;
    lfi_snapshot *snapshot = NULL;
    OK(lfi_sandbox_new(program, &sandbox));
    if (ONE_IN(3)) {
        OK(lfi_snapshot_new(sandbox, &snapshot));
        lfi_sandbox_free(sandbox);
        OK(lfi_sandbox_from_snapshot(snapshot, &sandbox));
        // So that the runtime tracks its writes.
        for (long resets = BELOW(4); resets > 0; resets--)
            OK(lfi_sandbox_reset(sandbox));
    }
    for (int run = 0; run < RUNS; run++)
        run_once(sandbox);
    lfi_sandbox_free(sandbox);
    lfi_snapshot_free(snapshot);
}
