// No case has an upper limit on time: one that fails hangs.
#include "cases.h"

#include <poll.h>
#include <sys/wait.h>
#include <time.h>

static sem_t go, done;

static void set_deadline(lfi_sandbox *sandbox, long nanoseconds) {
    OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_NANOSECONDS, nanoseconds));
}

// Started first, so that the deadline finds it in the function that the case chose.
static lfi_sandbox *with_deadline(long nanoseconds) {
    lfi_sandbox *sandbox = fresh();
    OK(lfi_sandbox_start(sandbox, NULL, NULL));
    set_deadline(sandbox, nanoseconds);
    return sandbox;
}

// For importer.lfi. The function's data is the semaphore `go`.
static void link_imports(lfi_host_function *function) {
    lfi_import imports[] = {{"host_first", "l(l)", function, &go},
                            {"host_second", "l(l)", function, &go},
                            {"host_third", "l(l)", function, &go}};
    OK(lfi_module_link(module, imports, COUNT(imports)));
}

// A signal would cut this short.
static void sleep_undisturbed(long nanoseconds) {
    SUCCEEDS(ppoll(NULL, 0, &(struct timespec){0, nanoseconds}, NULL));
}

HOST_FUNCTION(calls_again) {
    return TRY(sandbox, next);
}

enum { ENDLESS_WAYS = 6 };

static lfi_error *never_return(lfi_sandbox *sandbox, long way) {
    static int idle_pipe[2];
    if (!idle_pipe[1])
        SUCCEEDS(pipe(idle_pipe));
    switch (way) {
    case 0:
        return TRY(sandbox, spin, 0);
    case 1:
        return TRY(sandbox, block, 0);
    case 2:
        OK(lfi_sandbox_set_stream(sandbox, 0, idle_pipe[0]));
        return TRY_SYSTEM(sandbox, read, 0, address_of("zeroed"), 1);
    case 3:
        store_word(sandbox, address_of("bss_pages"), 1000000);
        return TRY_SYSTEM(sandbox, nanosleep, address_of("bss_pages"));
    default:
        return TRY(sandbox, apply_forever,
                   callback(sandbox, way == 4 ? doubles : calls_again, NULL));
    }
}

// Deadlines

CASE(a_deadline_stops_every_kind_of_wait) {
    SANDBOX original = with_deadline(0);
    set_deadline(original, 3 * MILLISECOND);
    SNAPSHOT snapshot = snapshot_of(original);
    SANDBOX sandbox = instance_of(snapshot);
    for (long way = 0; way < 3 * ENDLESS_WAYS; way++) {
        long start = nanoseconds_now();
        REFUSED(never_return(sandbox, way % ENDLESS_WAYS), TIMEOUT);
        CHECK(nanoseconds_now() - start >= 3 * MILLISECOND);
        sleep_undisturbed(MILLISECOND);
        REFUSED(TRY(sandbox, next), STOPPED);
        OK(lfi_sandbox_reset(sandbox));
    }
}

CASE(tiny_deadlines) {
    SANDBOX sandbox = fresh();
    for (long i = 0; i < 200; i++) {
        set_deadline(sandbox, 1 + i * i);
        REFUSED(never_return(sandbox, i % ENDLESS_WAYS), TIMEOUT);
        OK(lfi_sandbox_reset(sandbox));
    }
}

CASE(a_timeout_has_a_backtrace) {
    for (long limit = MILLISECOND;; limit *= 2) { // until it has had time to get there
        SANDBOX sandbox = with_deadline(limit);
        lfi_error *error = TRY(sandbox, spin, 0);
        bool is_named = error && strstr(lfi_error_backtrace(error), " spin+");
        REFUSED(error, TIMEOUT);
        if (is_named)
            return;
        CHECK(limit < 2000 * MILLISECOND);
    }
}

CASE(each_call_has_its_own_deadline) {
    SANDBOX sandbox = with_deadline(400 * MILLISECOND);
    CALL(sandbox, next);
    sleep_undisturbed(450 * MILLISECOND);
    EQUAL(CALL(sandbox, next), 2);
    const uint64_t endless[] = {0, INT64_MAX, UINT64_MAX};
    EACH(limit, endless) {
        OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_NANOSECONDS, *limit));
        store_word(sandbox, address_of("bss_pages") + 8, 2 * MILLISECOND);
        EQUAL(SYSTEM(sandbox, nanosleep, address_of("bss_pages")), 0);
    }
}

HOST_FUNCTION(dawdles) {
    sleep_for(30 * MILLISECOND);
    return NULL;
}

CASE(a_deadline_passes_in_a_host_function) {
    SANDBOX sandbox = with_deadline(10 * MILLISECOND);
    REFUSED(TRY(sandbox, spin, callback(sandbox, dawdles, NULL)), TIMEOUT);
    OK(lfi_sandbox_reset(sandbox));
    REFUSED(TRY(sandbox, block, callback(sandbox, dawdles, NULL)), TIMEOUT);
}

// Neither the constructor nor the function would pass it alone.
CASE(one_deadline_covers_the_start_and_the_call) {
    use_module("importer.lfi");
    link_imports(dawdles);
    SANDBOX sandbox = fresh();
    set_deadline(sandbox, 50 * MILLISECOND);
    REFUSED(TRY(sandbox, second, 0), TIMEOUT);
}

HOST_FUNCTION(waits_for_a_timeout) {
    REFUSED(TRY(data, spin, 0), TIMEOUT);
    return NULL;
}

CASE(nested_deadlines) {
    SANDBOX again = with_deadline(5 * MILLISECOND);
    REFUSED(TRY(again, spin, callback(again, waits_for_a_timeout, again)), TIMEOUT);

    const long limits[][2] = {{30, 2}, {2, 30}, {5, 5}};
    EACH(pair, limits) {
        SANDBOX outer = with_deadline((*pair)[0] * MILLISECOND);
        SANDBOX inner = with_deadline((*pair)[1] * MILLISECOND);
        long start = nanoseconds_now();
        REFUSED(TRY(outer, spin, callback(outer, waits_for_a_timeout, inner)), TIMEOUT);
        CHECK(nanoseconds_now() - start >= (*pair)[0] * MILLISECOND);
    }

    SANDBOX patient = with_deadline(0);
    SANDBOX inner = with_deadline(MILLISECOND);
    EQUAL(CALL(patient, apply, callback(patient, waits_for_a_timeout, inner), 0), 1);
}

static lfi_sandbox *shared;

static void time_out(void) {
    for (int way = 0; way < 2; way++) {
        REFUSED(never_return(shared, way), TIMEOUT);
        OK(lfi_sandbox_reset(shared));
    }
}

CASE(deadlines_after_a_long_rest) {
    SANDBOX sandbox = shared = with_deadline(MILLISECOND);
    time_out();
    sleep_for(1200 * MILLISECOND); // the runtime's own thread has ended by then
    time_out();
}

static void skip_if_emulated(void) {
    if (getenv("EMULATED"))
        skip_case("QEMU aborts if the child of a process with threads starts one");
}

static pid_t child;

HOST_FUNCTION(forks) {
    SUCCEEDS(child = fork());
    return NULL;
}

CASE(a_deadline_survives_a_fork_in_a_host_function) {
    skip_if_emulated();
    child = -1;
    for (long limit = 5 * MILLISECOND; child == -1; limit *= 2) {
        SANDBOX sandbox = with_deadline(limit);
        REFUSED(TRY(sandbox, spin, callback(sandbox, forks, NULL)), TIMEOUT);
    }
    if (child == 0)
        _exit(0);
    int status = -1;
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

CASE(deadlines_after_fork) {
    skip_if_emulated();
    SANDBOX sandbox = shared = with_deadline(MILLISECOND);
    time_out();
    EQUAL(status_of(time_out), 0);
    time_out();
}

static void *time_out_on_a_thread(void *unused) {
    time_out();
    return unused;
}

CASE(deadlines_follow_the_sandbox_between_threads) {
    SANDBOX sandbox = shared = with_deadline(MILLISECOND);
    for (int i = 0; i < 3; i++) {
        join_thread(start_thread(time_out_on_a_thread, NULL));
        time_out();
    }
}

// The calls end just as their deadlines come.
CASE(a_deadline_leaves_no_signal_behind) {
    SANDBOX original = with_deadline(0);
    SNAPSHOT snapshot = snapshot_of(original);
    SANDBOX sandbox = instance_of(snapshot);
    for (long i = 0, limit = 1000; i < 1000; i++) {
        set_deadline(sandbox, limit);
        lfi_error_kind kind = kind_of(TRY(sandbox, poke_each, address_of("zeroed"), 0, 10000, 1));
        sleep_undisturbed(20000);
        CHECK(kind == 0 || kind == LFI_ERROR_TIMEOUT);
        limit += kind ? 1 + limit / 8 : -limit / 8;
        set_deadline(sandbox, 0);
        // A call that has returned passes no timeout on to the next.
        OK(kind ? lfi_sandbox_reset(sandbox) : TRY(sandbox, next));
    }
}

// Interrupts

CASE(an_interrupt_waits_for_the_next_call) {
    SANDBOX sandbox = fresh();
    SANDBOX bystander = fresh();
    for (int round = 0; round < 2; round++) { // before it has started, and after
        lfi_sandbox_interrupt(sandbox);
        lfi_sandbox_interrupt(sandbox);
        sleep_undisturbed(MILLISECOND);
        CALL(bystander, next);
        REFUSED(TRY(sandbox, poke, address_of("zeroed"), 1), INTERRUPTED);
        EQUAL(load_word(sandbox, address_of("zeroed")), 0);
        lfi_error_kind later = kind_of(TRY(sandbox, next));
        CHECK(later == LFI_ERROR_INTERRUPTED || later == LFI_ERROR_STOPPED);
        OK(lfi_sandbox_reset(sandbox));
        EQUAL(CALL(sandbox, next), 1);
    }
}

HOST_FUNCTION(interrupts) {
    lfi_sandbox_interrupt(data);
    return NULL;
}

HOST_FUNCTION(has_another_interrupt_it) {
    SANDBOX inner = fresh();
    EQUAL(CALL(inner, apply, callback(inner, interrupts, sandbox), 0), 1);
    return NULL;
}

CASE(interrupts_from_host_functions) {
    lfi_host_function *const functions[] = {interrupts, has_another_interrupt_it};
    EACH(function, functions) {
        SANDBOX sandbox = just_called();
        REFUSED(TRY(sandbox, apply, callback(sandbox, *function, sandbox), 0), INTERRUPTED);
        EQUAL(load_word(sandbox, address_of("resumptions")), 0);
        sleep_undisturbed(MILLISECOND);
    }
}

static void *interrupt_at_random(void *rounds) {
    uint64_t state = 1;
    for (long i = 0; i < (long)rounds; i++) {
        wait_for(&go);
        for (long end = nanoseconds_now() + random_below(&state, 100000); nanoseconds_now() < end;)
            continue;
        lfi_sandbox_interrupt(shared);
        sem_post(&done);
    }
    return NULL;
}

// `attempt` returns only with an error.
static void interrupt_each(long rounds, bool is_library,
                           lfi_error *(*attempt)(lfi_sandbox *, long round)) {
    CHECK(sem_init(&go, 0, 0) == 0 && sem_init(&done, 0, 0) == 0);
    SANDBOX original = fresh();
    SNAPSHOT snapshot = snapshot_of(original);
    SANDBOX sandbox = shared = instance_of(snapshot);
    pthread_t thread = start_thread(interrupt_at_random, (void *)rounds);
    for (long round = 0; round < rounds; round++) {
        if (is_library && round / ENDLESS_WAYS % 2) // a first call takes a path of its own
            CALL(sandbox, add, 0, 0);
        sem_post(&go);
        REFUSED(attempt(sandbox, round), INTERRUPTED);
        sleep_undisturbed(20000);
        SUCCEEDS(sem_wait(&done));
        OK(lfi_sandbox_reset(sandbox));
    }
    join_thread(thread);
}

static lfi_error *never_return_somehow(lfi_sandbox *sandbox, long round) {
    return never_return(sandbox, round % ENDLESS_WAYS);
}

CASE(interrupts_at_random_moments) {
    interrupt_each(setting("ROUNDS", 600), true, never_return_somehow);
}

static lfi_error *call_and_poll(lfi_sandbox *sandbox, long round) {
    lfi_error *error;
    do {
        error = TRY(sandbox, poke_each, address_of("zeroed"), 0, round % 64 * 50, 1);
        sleep_undisturbed(round % 2);
    } while (!error);
    return error;
}

CASE(an_interrupt_leaves_no_signal_behind) {
    interrupt_each(setting("ROUNDS", 600), true, call_and_poll);
}

static lfi_error *run_endless_program(lfi_sandbox *sandbox, long round) {
    const char *commands[] = {"spin", "pause", "call-forever"};
    int status;
    return lfi_sandbox_run(sandbox, WORDS(commands[round % 3]), NULL, &status);
}

CASE(interrupts_stop_programs) {
    use_module("tool");
    interrupt_each(60, false, run_endless_program);
}

static atomic_bool is_over;

static void *interrupt_without_pause(void *unused) {
    while (!is_over) {
        lfi_sandbox_interrupt(shared);
        sched_yield();
    }
    return unused;
}

CASE(interrupts_race_with_resets) {
    SANDBOX sandbox = shared = fresh();
    pthread_t threads[] = {start_thread(interrupt_without_pause, NULL),
                           start_thread(interrupt_without_pause, NULL)};
    for (int i = 0; i < 100; i++) {
        OK(lfi_sandbox_reset(sandbox));
        REFUSED(never_return(sandbox, i % 2), INTERRUPTED);
    }
    is_over = true;
    EACH(thread, threads)
        join_thread(*thread);
    OK(lfi_sandbox_reset(sandbox));
    EQUAL(CALL(sandbox, next), 1);
}

static void *interrupt_many_times(void *unused) {
    for (int i = 0; i < 1000; i++)
        lfi_sandbox_interrupt(shared);
    return unused;
}

HOST_FUNCTION(counts_queued_signals) {
    sigset_t all, before;
    sigfillset(&all);
    SUCCEEDS(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &all, &before, 8)); // liblfi's too
    join_thread(start_thread(interrupt_many_times, NULL));
    for (int count = 0; count < 1000 && sigtimedwait(&all, NULL, &(struct timespec){0}) > 0;
         count++)
        ++*(long *)data;
    SUCCEEDS(syscall(SYS_rt_sigprocmask, SIG_SETMASK, &before, NULL, 8));
    return NULL;
}

// All of a user's processes share one limit on queued signals.
CASE(repeated_interrupts_queue_few_signals) {
    SANDBOX sandbox = shared = fresh();
    long queued = 0;
    REFUSED(TRY(sandbox, spin, callback(sandbox, counts_queued_signals, &queued)), INTERRUPTED);
    CHECK(queued < 100);
}

static atomic_bool has_left_host_function;

HOST_FUNCTION(posts_and_dawdles) {
    sem_post(data);
    sleep_for(10 * MILLISECOND);
    has_left_host_function = true;
    return NULL;
}

static void *be_freed(void *way) {
    long announce = callback(shared, (long)way == 2 ? posts_and_dawdles : posts, &go);
    for (int i = 0; (long)way == 3 && i < 20000; i++) // so that it counts as this thread's
        CALL(shared, add, 0, 0);
    REFUSED((long)way == 1 ? TRY(shared, block, announce) : TRY(shared, spin, announce),
            INTERRUPTED);
    return NULL;
}

CASE(freeing_interrupts_and_waits) {
    sem_init(&go, 0, 0);
    for (long i = 0; i < 16; i++) {
        has_left_host_function = false;
        shared = fresh();
        pthread_t thread = start_thread(be_freed, (void *)(i % 4));
        wait_for(&go);
        sleep_for(i / 4 * 100000);
        lfi_sandbox_free(shared);
        EQUAL(has_left_host_function, i % 4 == 2);
        join_thread(thread);
    }
}

static void *allocate_and_fill(void *unused) {
    static char bytes[4 * MIB];
    lfi_ptr block;
    lfi_error *error = lfi_sandbox_allocate(shared, bytes, sizeof bytes, &block);
    if (error)
        REFUSED(error, INTERRUPTED);
    return unused;
}

// The constructor says that the allocation has begun.
CASE(freeing_waits_for_all_of_an_allocation) {
    sem_init(&go, 0, 0);
    use_module("importer.lfi");
    link_imports(posts);
    for (long i = 0; i < 50; i++) {
        shared = fresh();
        pthread_t thread = start_thread(allocate_and_fill, NULL);
        wait_for(&go);
        for (long end = nanoseconds_now() + i * i * 200; nanoseconds_now() < end;)
            continue;
        lfi_sandbox_free(shared);
        join_thread(thread);
    }
}
