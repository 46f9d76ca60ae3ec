// Programs with processes, threads and signals, through lfi.h. `bin/sh` holds the guests' cases.
#include "../../embedding/hosts/cases.h"

#include <sys/file.h>

#define ARGUMENTS(...) ((const char *const[]){"/bin/sh", __VA_ARGS__, NULL})

// Gives it a directory of its own as its root.
static lfi_sandbox *housed(const char *directory) {
    char fifo[64];
    snprintf(fifo, sizeof fifo, "%s/fifo", directory);
    mkdir(directory, 0700);
    mkfifo(fifo, 0600);
    if (!module)
        use_module("bin/sh");
    lfi_sandbox *sandbox = instantiate(module);
    OK(lfi_sandbox_grant(sandbox, directory, "/", LFI_READ_WRITE));
    OK(lfi_sandbox_grant(sandbox, "bin", "/bin", LFI_READ_ONLY));
    return sandbox;
}

static int count_threads(void) {
    return count_entries("/proc/self/task");
}

typedef struct {
    int descriptors, threads;
} Holdings;

static Holdings holdings(void) {
    return (Holdings){count_descriptors(), count_threads()};
}

// A thread is listed for a moment after it has been joined. One that is left over hangs this.
static void check_holdings(Holdings before) {
    EQUAL(count_descriptors(), before.descriptors);
    while (count_threads() > before.threads)
        sleep_for(MILLISECOND);
}

static char *names;
static pthread_mutex_t names_lock = PTHREAD_MUTEX_INITIALIZER;

static const char *next_name(void) {
    pthread_mutex_lock(&names_lock);
    const char *name = strsep(&names, "\n");
    pthread_mutex_unlock(&names_lock);
    return name && *name ? name : NULL;
}

static void *run_guest_cases(void *directory) {
    SANDBOX sandbox = housed(directory);
    for (const char *name; (name = next_name()); OK(lfi_sandbox_reset(sandbox))) {
        OK(lfi_sandbox_set_input(sandbox, "", 0));
        OK(lfi_sandbox_capture(sandbox, 1, MIB));
        OK(lfi_sandbox_capture(sandbox, 2, MIB));
        int status = -1;
        size_t size;
        lfi_error *error =
            lfi_sandbox_run(sandbox, ARGUMENTS(name), ARGUMENTS("EMULATED=1") + 1, &status);
        if (status != 0 || strcmp(lfi_sandbox_output(sandbox, 1, &size), "passed\n") != 0) {
            fprintf(stderr, "%s: %s%s\n", name, lfi_sandbox_output(sandbox, 2, &size),
                    error ? lfi_error_message(error) : "");
            exit(1);
        }
    }
    return NULL;
}

// Each thread resets its sandbox between cases. They run as briefly as they do under QEMU.
CASE(the_guests_cases_in_several_sandboxes_at_once) {
    SANDBOX sandbox = housed("home");
    size_t size;
    OK(lfi_sandbox_capture(sandbox, 1, MIB));
    EQUAL(run(sandbox, ARGUMENTS(NULL)), 0);
    char *list = names = strdup(lfi_sandbox_output(sandbox, 1, &size));
    CHECK(size > 1000);
    pthread_t threads[] = {start_thread(run_guest_cases, "a"), start_thread(run_guest_cases, "b"),
                           start_thread(run_guest_cases, "c")};
    EACH(thread, threads)
        join_thread(*thread);
    free(list);
}

// A run on a thread of its own, with a pipe as its standard output.
typedef struct {
    lfi_sandbox *sandbox;
    const char *const *arguments;
    int ends[2], status;
    pthread_t thread;
} Run;

static void *carry_out(void *pointer) {
    Run *job = pointer;
    lfi_error *error = lfi_sandbox_run(job->sandbox, job->arguments, NULL, &job->status);
    close(job->ends[1]);
    return error;
}

static void await_progress(const Run *job) {
    EQUAL(TEMP_FAILURE_RETRY(read(job->ends[0], &(char){0}, 1)), 1);
}

static void begin(Run *job) {
    SUCCEEDS(pipe(job->ends));
    OK(lfi_sandbox_set_stream(job->sandbox, 1, job->ends[1]));
    OK(lfi_sandbox_set_stream(job->sandbox, 2, 2));
    job->thread = start_thread(carry_out, job);
    await_progress(job);
}

static lfi_error *finish(const Run *job) {
    lfi_error *error = join_thread(job->thread);
    close(job->ends[0]);
    return error;
}

static void check_unlocked(void) {
    int file = open("home/shared", O_RDWR);
    SUCCEEDS(flock(file, LOCK_EX | LOCK_NB));
    SUCCEEDS(lockf(file, F_TLOCK, 0));
    close(file);
}

static bool is_mapped(const char *name) {
    char line[4096];
    bool found = false;
    FILE *maps = fopen("/proc/thread-self/maps", "r");
    while (fgets(line, sizeof line, maps))
        found |= strstr(line, name) != NULL;
    fclose(maps);
    return found;
}

enum { WAYS_TO_END = 6 };

static void make_a_mess(lfi_sandbox *sandbox, int way) {
    const char *endings[] = {"exit", "trap", "never"};
    Run job = {.sandbox = sandbox,
               .arguments =
                   ARGUMENTS("make_a_mess", endings[way % 3], way / 3 % 2 ? "exec" : NULL)};
    begin(&job);
    if (way % 3 == 0) {
        OK(finish(&job));
        EQUAL(job.status, 5);
    } else if (way % 3 == 1) {
        TRAPS(finish(&job), MEMORY);
    } else {
        CHECK(way / 3 % 2 || is_mapped("home/shared"));
        lfi_sandbox_interrupt(sandbox);
        REFUSED(finish(&job), INTERRUPTED);
    }
}

static void check_reuse(lfi_sandbox *sandbox) {
    Holdings before = {0};
    int mappings = 0;
    unlink("home/shared");
    for (int round = 0; round < 3 * WAYS_TO_END; round++) {
        make_a_mess(sandbox, round);
        OK(lfi_sandbox_reset(sandbox));
        check_unlocked();
        CHECK(!is_mapped("home/shared"));
        if (round == 0)
            before = holdings();
        if (round == WAYS_TO_END)
            mappings = count_mappings();
        check_holdings(before);
    }
    // Spare slots and the C library's spare stacks come and go.
    CHECK(is_sanitized() || getenv("EMULATED") || count_mappings() < mappings + 60);
    FILE *file = fopen("home/shared", "r");
    EQUAL(getc(file), 3 * WAYS_TO_END);
    fclose(file);
}

CASE(a_reset_leaves_nothing) {
    SANDBOX sandbox = housed("home");
    check_reuse(sandbox);
}

CASE(nor_does_one_to_a_snapshot) {
    SANDBOX original = housed("home");
    SNAPSHOT snapshot = snapshot_of(original);
    SANDBOX sandbox = instance_of(snapshot);
    check_reuse(sandbox);
    make_a_mess(original, 0);
}

CASE(freeing_during_a_run_leaves_nothing) {
    Holdings before = {0};
    for (int round = 0; round < 6; round++) {
        Run job = {.sandbox = housed("home"),
                   .arguments = ARGUMENTS("make_a_mess", "never", round % 2 ? "exec" : NULL)};
        begin(&job);
        lfi_sandbox_free(job.sandbox);
        REFUSED(finish(&job), INTERRUPTED);
        check_unlocked();
        CHECK(!is_mapped("home/shared"));
        if (round == 0)
            before = holdings();
        check_holdings(before);
    }
}

static void *interrupt_soon(void *sandbox) {
    static uint64_t seed = 1;
    sleep_for(random_below(&seed, 3 * MILLISECOND));
    lfi_sandbox_interrupt(sandbox);
    return NULL;
}

CASE(interrupts_and_timeouts_at_any_moment) {
    use_module("bin/limits");
    SANDBOX sandbox = housed("home");
    OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_PROCESSES, 8));
    const char *roles[] = {"fork_for_ever",   "hand_on_for_ever", "spin_on_every_thread",
                           "exec_for_ever",   "stay_stopped",     "stay_in_vfork",
                           "handle_for_ever", "converse_for_ever"};
    for (long round = 0; round < 8 * setting("STORM", 1); round++) {
        EACH(role, roles) {
            const char *arguments[] = {"/bin/limits", *role, NULL};
            OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_NANOSECONDS,
                                     round % 2 * (round % 32) * MILLISECOND / 2));
            if (round % 2) {
                REFUSED(lfi_sandbox_run(sandbox, arguments, NULL, &(int){0}), TIMEOUT);
            } else {
                pthread_t thread = start_thread(interrupt_soon, sandbox);
                REFUSED(lfi_sandbox_run(sandbox, arguments, NULL, &(int){0}), INTERRUPTED);
                join_thread(thread);
            }
            OK(lfi_sandbox_reset(sandbox));
        }
    }
}

static long resident_bytes(void) {
    char line[128];
    FILE *file = fopen("/proc/self/statm", "r");
    CHECK(fgets(line, sizeof line, file));
    fclose(file);
    return strtol(strchr(line, ' '), NULL, 10) * PAGE;
}

CASE(the_memory_of_other_processes_is_given_back) {
    if (is_sanitized() || getenv("EMULATED"))
        skip_case("a sanitizer or an emulator has memory of its own");
    SANDBOX sandbox = housed("home");
    long before = resident_bytes();
    EQUAL(run(sandbox, ARGUMENTS("use_much_memory")), 0);
    OK(lfi_sandbox_reset(sandbox));
    CHECK(resident_bytes() - before < 16 * MIB);
}

CASE(the_mapping_limit_holds_for_all_processes) {
    if (is_sanitized())
        skip_case("a sanitizer has mappings of its own");
    enum { LIMIT = 300 };
    SANDBOX sandbox = housed("home");
    OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_MAPPINGS, LIMIT));
    int before = count_mappings();
    Run job = {.sandbox = sandbox, .arguments = ARGUMENTS("fragment_in_many_processes")};
    begin(&job);
    int growth = count_mappings() - before;
    lfi_sandbox_interrupt(sandbox);
    REFUSED(finish(&job), INTERRUPTED);
    // The threads' stacks, and the slots of the dead, are the host's own.
    CHECK(growth > LIMIT / 2 && growth < LIMIT + 100);
}

static lfi_sandbox *_Atomic recipient;

static void forward(int number) {
    lfi_sandbox_signal(recipient, LFI_FOREGROUND, number);
}

static void check_ended_by(lfi_error *error, int number) {
    CHECK(error && lfi_error_signal(error) == number);
    TRAPS(error, SIGNAL);
}

CASE(sending_signals) {
    SANDBOX sandbox = recipient = housed("home");
    Run job = {.sandbox = sandbox, .arguments = ARGUMENTS("report_signals")};
    begin(&job);
    int invalid[] = {0, -1, 65, 64 + SIGKILL};
    EACH(number, invalid)
        lfi_sandbox_signal(sandbox, LFI_FOREGROUND, *number);
    lfi_sandbox_signal(sandbox, LFI_FIRST_PROCESS, SIGUSR1);
    lfi_sandbox_signal(sandbox, LFI_FIRST_PROCESS, 64);
    await_progress(&job);
    SUCCEEDS(sigaction(SIGINT, &(struct sigaction){.sa_handler = forward}, NULL));
    pthread_kill(job.thread, SIGINT);
    await_progress(&job);
    lfi_sandbox_signal(sandbox, LFI_FIRST_PROCESS, SIGTERM);
    check_ended_by(finish(&job), SIGTERM);

    // One that comes too late is not for the next run. One that comes early is.
    lfi_sandbox_signal(sandbox, LFI_FIRST_PROCESS, SIGHUP);
    OK(lfi_sandbox_reset(sandbox));
    lfi_sandbox_signal(sandbox, LFI_FOREGROUND, SIGQUIT);
    check_ended_by(lfi_sandbox_run(sandbox, ARGUMENTS("wait_for_ever"), NULL, &(int){0}), SIGQUIT);
}

CASE(a_library_keeps_one_thread_and_no_handlers) {
    SANDBOX sandbox = fresh();
    long words = address_of("bss_pages");
    store_word(sandbox, words, TEXT);
    EQUAL(SYSTEM(sandbox, rt_sigaction, SIGUSR1, words, 0, 8), -ENOSYS);
    int kinds[] = {SIGCHLD, CLONE_VM | CLONE_VFORK | SIGCHLD,
                   CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD};
    EACH(kind, kinds)
        EQUAL(SYSTEM(sandbox, clone, *kind), -ENOSYS);
    EQUAL(SYSTEM(sandbox, execve, guest_string(sandbox, "/proc/self/exe")), -ENOSYS);
    EQUAL(SYSTEM(sandbox, rt_sigreturn), -ENOSYS);
    // Such pages could change, or vanish, under the host.
    OK(lfi_sandbox_grant(sandbox, "bin", "/", LFI_READ_ONLY));
    long file = SYSTEM(sandbox, openat, AT_FDCWD, guest_string(sandbox, "sh"), O_RDONLY);
    EQUAL(SYSTEM(sandbox, mmap, 0, PAGE, PROT_READ, MAP_SHARED, file), -ENODEV);
    lfi_sandbox_signal(sandbox, LFI_FIRST_PROCESS, SIGKILL);
    EQUAL(CALL(sandbox, add, 1, 2), 3);
}

// Whatever a library is allowed to call, the host outlives it, and the timeout ends it.
CASE(a_library_makes_the_calls_of_programs) {
    SANDBOX sandbox = fresh();
    OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_NANOSECONDS, 5 * MILLISECOND));
    long numbers[] = {SYS_futex,
                      SYS_wait4,
                      SYS_waitid,
                      SYS_setsid,
                      SYS_setpgid,
                      SYS_setitimer,
                      SYS_timer_create,
                      SYS_sigaltstack,
                      SYS_rt_sigsuspend,
                      SYS_rt_sigtimedwait,
                      SYS_rt_sigqueueinfo,
                      SYS_set_robust_list,
                      SYS_sched_yield,
                      SYS_mremap,
                      SYS_msync,
                      SYS_exit,
                      0x8000};
    long words = address_of("bss_pages"), choices[] = {0, 0, 1, 8, SIGSTOP, words, words, PAGE};
    uint64_t seed = setting("SEED", 1);
    for (int round = 0; round < 400; round++) {
        long call[7] = {PICK(&seed, numbers)};
        for (int i = 1; i < 7; i++)
            call[i] = PICK(&seed, choices);
        if (kind_of(try_call(sandbox, "system_call", call, 7, NULL)))
            OK(lfi_sandbox_reset(sandbox));
    }
    OK(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_NANOSECONDS, 0));
    OK(lfi_sandbox_reset(sandbox));
    EQUAL(CALL(sandbox, add, 1, 2), 3);
}
