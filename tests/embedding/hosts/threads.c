#include "cases.h"

// After this many calls from one thread, the runtime takes a faster path for that thread.
enum { MANY_CALLS = 20000, THREADS = 4 };

static lfi_sandbox *shared;
static lfi_function next;

static void share_a_sandbox(void) {
    lfi_sandbox_free(shared);
    shared = fresh();
    next = function_named("next", "l()");
}

static void *call_next(void *times) {
    for (long i = 0; i < (long)times; i++)
        OK(lfi_sandbox_call(shared, next, NULL, 0, NULL));
    return NULL;
}

static void *call_trap_and_reset(void *times) {
    EQUAL(CALL(shared, next_in_thread), 101);
    call_next(times);
    TRAPS(TRY(shared, trap, guest_string(shared, "recursion")), STACK_OVERFLOW);
    OK(lfi_sandbox_reset(shared));
    return NULL;
}

CASE(threads_need_no_set_up_and_leave_nothing) {
    share_a_sandbox();
    join_thread(start_thread(call_trap_and_reset, (void *)MANY_CALLS));
    call_trap_and_reset((void *)MANY_CALLS);
    join_thread(start_thread(call_trap_and_reset, NULL));

    int mappings = count_mappings(), descriptors = count_descriptors();
    for (int i = 0; i < 100; i++) {
        join_thread(start_thread(call_next, (void *)1));
        EQUAL(CALL(shared, next_in_thread), 101 + i);
    }
    CHECK(count_mappings() - mappings < 50);
    EQUAL(count_descriptors(), descriptors);
    lfi_sandbox_free(shared);
}

static pthread_key_t key;

static void call_while_exiting(void *rounds) {
    call_trap_and_reset(NULL);
    EQUAL(pthread_setspecific(key, (void *)((long)rounds - 1)), 0);
}

static void *call_now_and_at_exit(void *unused) {
    call_while_exiting((void *)3);
    return unused;
}

// The second call of the destructor comes after any of the runtime's.
CASE(calls_from_a_threads_destructor) {
    share_a_sandbox();
    EQUAL(pthread_key_create(&key, call_while_exiting), 0);
    join_thread(start_thread(call_now_and_at_exit, NULL));
    lfi_sandbox_free(shared);
}

static void *read_until_cancelled(void *entered) {
    CALL(shared, apply, callback(shared, posts, entered), 0);
    EQUAL(SYSTEM(shared, read, 0, address_of("zeroed"), 1), 1);
    pthread_testcancel();
    return NULL;
}

// To unwind through a call would leave the sandbox busy for good.
CASE(cancellation_waits_for_the_call) {
    share_a_sandbox();
    int ends[2];
    sem_t entered;
    CHECK(pipe(ends) == 0 && sem_init(&entered, 0, 0) == 0);
    OK(lfi_sandbox_set_stream(shared, 0, ends[0]));
    pthread_t thread = start_thread(read_until_cancelled, &entered);
    wait_for(&entered);
    sleep_for(5 * MILLISECOND);
    CHECK(pthread_cancel(thread) == 0 && write(ends[1], "x", 1) == 1);
    CHECK(join_thread(thread) == PTHREAD_CANCELED);
    EQUAL(CALL(shared, peek, address_of("zeroed")), 'x');
    lfi_sandbox_free(shared);
}

static void *find_it_busy(void *pointer) {
    lfi_ptr block = AT(address_of("zeroed"));
    lfi_snapshot *snapshot;
    long word = 1;
    char *text;
    void *borrowed;
    REFUSED(TRY(shared, next), BUSY);
    REFUSED(lfi_sandbox_start(shared, NULL, NULL), BUSY);
    REFUSED(lfi_sandbox_reset(shared), BUSY);
    REFUSED(lfi_snapshot_new(shared, &snapshot), BUSY);
    REFUSED(lfi_sandbox_allocate(shared, NULL, 1, &block), BUSY);
    REFUSED(lfi_sandbox_deallocate(shared, block), BUSY);
    REFUSED(lfi_sandbox_read(shared, &word, block, 8), BUSY);
    REFUSED(lfi_sandbox_write(shared, block, &word, 8), BUSY);
    REFUSED(lfi_sandbox_read_string(shared, block, 8, &text), BUSY);
    REFUSED(lfi_sandbox_borrow(shared, block, 8, LFI_READ_ONLY, &borrowed), BUSY);
    REFUSED(lfi_sandbox_new_callback(shared, "v()", doubles, NULL, &block), BUSY);
    REFUSED(lfi_sandbox_free_callback(shared, AT((long)pointer)), BUSY);
    REFUSED(lfi_sandbox_set_limit(shared, LFI_LIMIT_DESCRIPTORS, 9), BUSY);
    REFUSED(lfi_sandbox_set_stream(shared, 2, 2), BUSY);
    REFUSED(lfi_sandbox_set_input(shared, "", 0), BUSY);
    REFUSED(lfi_sandbox_capture(shared, 1, 1), BUSY);
    REFUSED(lfi_sandbox_set_directory(shared, "/"), BUSY);
    REFUSED(lfi_sandbox_set_umask(shared, 0), BUSY);
    REFUSED(lfi_sandbox_grant(shared, ".", "/", LFI_READ_ONLY), BUSY);
    REFUSED(lfi_sandbox_perf_map(shared, &text), BUSY);
    return NULL;
}

// It stays busy when a nested use ends.
HOST_FUNCTION(lets_another_thread_try) {
    for (int i = 0; i < 2; i++) {
        join_thread(start_thread(find_it_busy, (void *)arguments[0].bits));
        EQUAL(load_word(sandbox, address_of("zeroed")), 0);
        call_next(data);
    }
    return NULL;
}

CASE(a_second_thread_is_refused) {
    const long calls[][2] = {{0, 1}, {MANY_CALLS, 1}, {0, MANY_CALLS}};
    EACH(pair, calls) {
        share_a_sandbox();
        call_next((void *)(*pair)[0]);
        long pointer = callback(shared, lets_another_thread_try, (void *)(*pair)[1]);
        EQUAL(CALL(shared, apply, pointer, pointer), 1);
        join_thread(start_thread(call_next, (void *)1));
        EQUAL(CALL(shared, next), (*pair)[0] + 2 * (*pair)[1] + 2);
    }
    lfi_sandbox_free(shared);
}

static atomic_long successes;
static atomic_bool intruders_are_done;
static sem_t go;

static bool compete(void) {
    lfi_error *error = lfi_sandbox_call(shared, next, NULL, 0, NULL);
    if (error)
        REFUSED(error, BUSY);
    return !error;
}

static void *own(void *head_start) {
    call_next(head_start);
    long count = (long)head_start;
    sem_post(&go);
    while (!intruders_are_done)
        count += compete();
    successes += count;
    return NULL;
}

static void *intrude(void *unused) {
    long count = 0;
    for (int i = 0; i < 500; i++)
        count += compete();
    successes += count;
    return unused;
}

CASE(racing_calls_work_or_are_refused) {
    sem_init(&go, 0, 0);
    for (long round = 0; round < setting("ROUNDS", 40); round++) {
        share_a_sandbox();
        successes = 0;
        intruders_are_done = false;
        pthread_t owner = start_thread(own, (void *)(round % 4 ? MANY_CALLS : 0L));
        wait_for(&go);
        pthread_t intruder = start_thread(intrude, NULL);
        intrude(NULL);
        join_thread(intruder);
        intruders_are_done = true;
        join_thread(owner);
        EQUAL(CALL(shared, next), successes + 1);
    }
    lfi_sandbox_free(shared);
}

static void *use_everything(void *snapshot) {
    lfi_module_free(load(engine, "servant.lfi"));
    for (int i = 0; i < 50; i++) {
        SANDBOX sandbox = i % 5 ? instance_of(snapshot) : fresh();
        EQUAL(CALL(sandbox, next), i % 5 ? 2 : 1);
        EQUAL(CALL(sandbox, apply, callback(sandbox, doubles, NULL), i), 2 * i + 1);
        if (i % 10 == 1)
            lfi_snapshot_free(snapshot_of(sandbox));
        TRAPS(TRY(sandbox, peek, WILD), MEMORY);
    }
    return NULL;
}

CASE(threads_share_an_engine_a_module_and_a_snapshot) {
    SANDBOX original = fresh();
    CALL(original, next);
    SNAPSHOT snapshot = snapshot_of(original);
    pthread_t threads[THREADS];
    EACH(thread, threads)
        *thread = start_thread(use_everything, snapshot);
    EACH(thread, threads)
        join_thread(*thread);
}

static void call_from_two_threads(void) {
    call_next((void *)MANY_CALLS);
    join_thread(start_thread(call_next, (void *)1));
}

CASE(a_forked_child_changes_threads) {
    share_a_sandbox();
    call_next((void *)MANY_CALLS);
    EQUAL(status_of(call_from_two_threads), 0);
    EQUAL(CALL(shared, next), MANY_CALLS + 1);
    lfi_sandbox_free(shared);
}
