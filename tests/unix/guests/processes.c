// fork, vfork, waiting, groups and sessions.
#include "helpers.h"

#include <sched.h>
#include <sys/resource.h>

static volatile int initialised = 5, zeroed;
static _Thread_local volatile int thread_local_word;

CASE(fork_copies_everything) {
    volatile int local = 1, *heap = malloc(sizeof *heap);
    static volatile int *volatile pointer;
    char *area = memset(map_private(4 * PAGE), 'a', 4 * PAGE);
    SUCCEEDS(mprotect(area + PAGE, PAGE, PROT_NONE));
    SUCCEEDS(mprotect(area + 2 * PAGE, PAGE, PROT_READ));
    SUCCEEDS(munmap(area + 3 * PAGE, PAGE));
    pointer = &local;
    *heap = initialised = zeroed = thread_local_word = 2;
    pid_t parent = getpid();
    IN_CHILD({
        CHECK(getppid() == parent && getpid() != parent && gettid() == getpid());
        IN_CHILD({
            CHECK(pointer == &local && local == 1 && *heap == 2);
            CHECK(initialised == 2 && zeroed == 2 && thread_local_word == 2);
            ENDS_WITH(128 + SIGSEGV, local = *(volatile unsigned char *)(area + PAGE));
            ENDS_WITH(128 + SIGSEGV, *(volatile char *)(area + 2 * PAGE) = 0);
            ENDS_WITH(128 + SIGSEGV, local = *(volatile unsigned char *)(area + 3 * PAGE));
            SUCCEEDS(mprotect(area, 3 * PAGE, RW));
            CHECK(is_filled(area, 'a', 3 * PAGE));
        });
    });
}

CASE(fork_isolates) {
    volatile int local = 0, *heap = calloc(1, sizeof *heap);
    volatile int *words[] = {&local, heap, &initialised, &zeroed, map_private(PAGE)};
    Pipe go = new_pipe();
    for (int round = 1; round < 20; round++) {
        EACH(word, words)
            **word = round;
        pid_t child = FORK({
            await_byte(go.reader);
            EACH(word, words) {
                EQUAL(**word, round);
                **word = -1;
            }
        });
        EACH(word, words)
            **word = 100;
        send_byte(go.writer);
        EQUAL(reap(child), 0);
        EACH(word, words)
            EQUAL(**word, 100);
    }
}

CASE(fork_shares_offsets_and_copies_the_rest) {
    int file = open("offsets", O_RDWR | O_CREAT | O_TRUNC, 0600);
    char before[4096], after[4096];
    CHECK(getcwd(before, sizeof before));
    mkdir("inner", 0700);
    umask(027);
    IN_CHILD({
        send_byte(file);
        close(file);
        EQUAL(umask(0), 027);
        SUCCEEDS(chdir("inner"));
    });
    EQUAL(lseek(file, 0, SEEK_CUR), 1);
    EQUAL(umask(0), 027);
    CHECK(getcwd(after, sizeof after) && strcmp(before, after) == 0);
}

CASE(fork_drops_pending_signals_and_timers) {
    timer_t timer;
    SUCCEEDS(timer_create(CLOCK_MONOTONIC, &(struct sigevent){.sigev_notify = SIGEV_NONE}, &timer));
    handle(SIGUSR2, do_nothing, 0);
    char *stack = use_signal_stack();
    mask(SIG_BLOCK, SIGUSR1);
    raise(SIGUSR1);
    kill(getpid(), SIGUSR1);
    alarm(1000);
    IN_CHILD({
        stack_t inherited;
        CHECK(is_blocked(SIGUSR1) && !is_pending(SIGUSR1) && alarm(0) == 0);
        CHECK(sigaltstack(NULL, &inherited) == 0 && inherited.ss_sp == stack);
        FAILS(timer_getoverrun(timer), EINVAL);
        raise(SIGUSR2);
        handle(SIGUSR2, SIG_DFL, 0);
    });
    raise(SIGUSR2);
    CHECK(is_pending(SIGUSR1) && alarm(0) > 0);
}

// A model of some memory, which generations of processes change at random. A new process may get
// the slot of a dead one, and must see exactly what its parent had.
enum { MODEL_PAGES = 96, UNMAPPED = -1 };
static struct {
    int protection;
    char fill;
} model[MODEL_PAGES];
static char *modelled;

static void change_memory(uint64_t *seed) {
    long first = random_below(seed, MODEL_PAGES), action = random_below(seed, 7);
    long count = 1 + random_below(seed, random_below(seed, 4) ? 3 : MODEL_PAGES);
    char fill = (char)(1 + random_below(seed, 100));
    int protection = PICK(seed, ((int[]){RW, RW, PROT_READ, PROT_NONE}));
    count = count < MODEL_PAGES - first ? count : MODEL_PAGES - first;
    if (action == 0)
        SUCCEEDS(mmap(modelled + first * PAGE, count * PAGE, protection,
                      MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0));
    if (action == 1)
        SUCCEEDS(munmap(modelled + first * PAGE, count * PAGE));
    for (long i = first; i < first + count; i++) {
        char *page = modelled + i * PAGE;
        if (action <= 1) {
            model[i].protection = action == 0 ? protection : UNMAPPED;
            model[i].fill = 0;
        } else if (action == 2 && model[i].protection != UNMAPPED) {
            SUCCEEDS(mprotect(page, PAGE, model[i].protection = protection));
        } else if (action == 3 && model[i].protection != UNMAPPED) {
            SUCCEEDS(madvise(page, PAGE, MADV_DONTNEED));
            model[i].fill = 0;
        } else if (model[i].protection == RW) {
            memset(page, model[i].fill = fill, PAGE);
        }
    }
}

static void check_model(void) {
    Pipe probe = new_pipe();
    for (long i = 0; i < MODEL_PAGES; i++) {
        char *page = modelled + i * PAGE;
        if (model[i].protection > PROT_NONE)
            CHECK(is_filled(page, model[i].fill, PAGE));
        else
            FAILS(write(probe.writer, page, 1), EFAULT);
        if (model[i].protection != RW)
            FAILS(syscall(SYS_getrandom, page, 1, 0), EFAULT);
    }
    close(probe.reader);
    close(probe.writer);
}

static void live_a_generation(uint64_t seed, int depth) {
    check_model();
    for (long i = random_below(&seed, 4) * random_below(&seed, 8); i > 0; i--)
        change_memory(&seed);
    for (long i = depth ? random_below(&seed, 3) : 0; i > 0; i--) {
        uint64_t own = next_random(&seed);
        IN_CHILD(live_a_generation(own, depth - 1));
    }
    check_model();
}

CASE(a_child_sees_nothing_of_the_dead) {
    uint64_t seed = setting("SEED", 1);
    modelled = map_private(MODEL_PAGES * PAGE);
    EACH(page, model)
        page->protection = RW;
    for (long round = rounds(200); round > 0; round--) {
        uint64_t own = next_random(&seed);
        IN_CHILD(live_a_generation(own, 2));
        if (random_below(&seed, 2))
            change_memory(&seed);
    }
}

static char untouched_bss[MIB], untouched_data[MIB / 4] = {1};

// Each place is one that the parent never touches.
static void find_and_leave_marks(char *untouched_heap) {
    char *deep_stack = (char *)__builtin_frame_address(0) - 2 * MIB;
    char *places[] = {untouched_bss, untouched_data + 1, untouched_heap, map_private(MIB),
                      deep_stack};
    EACH(place, places) {
        for (long i = 0; i < MIB / 5; i += 4000) {
            EQUAL(((volatile char *)*place)[i], 0);
            ((volatile char *)*place)[i] = 1;
        }
    }
    // The kernel, not the guest, writes this one.
    CHECK(is_filled(untouched_heap + MIB / 2, 0, 256));
    EQUAL(syscall(SYS_getrandom, untouched_heap + MIB / 2, 256, 0), 256);
}

ROLE(leave_marks) {
    find_and_leave_marks(map_private(MIB));
    _exit(0);
}

CASE(however_the_dead_ended) {
    char *heap = map_private(MIB);
    for (int round = 0; round < 30; round++) {
        int ending = round / 2 % 5;
        ENDS_WITH(ending == 1 ? 128 + SIGKILL : 0, {
            find_and_leave_marks(heap);
            if (ending == 1)
                raise(SIGKILL);
            if (ending == 2)
                BECOME("leave_marks");
            if (ending == 3)
                start_thread(spin, NULL);
            if (ending == 4)
                SUCCEEDS(mprotect(heap, MIB, PROT_NONE));
        });
    }
}

static atomic_bool should_stop;

static void *allocate_until_stopped(void *unused) {
    for (size_t size = 1; !should_stop; size = size * 3 % 1000003) {
        char *volatile block = malloc(size);
        block[size - 1] = 1;
        free(block);
        munmap(memset(map_private(PAGE), 1, PAGE), PAGE);
    }
    return unused;
}

CASE(fork_while_threads_allocate) {
    pthread_t threads[] = {start_thread(allocate_until_stopped, NULL),
                           start_thread(allocate_until_stopped, NULL)};
    for (long round = rounds(40); round > 0; round--) {
        IN_CHILD({
            should_stop = true;
            join_thread(start_thread(allocate_until_stopped, NULL));
            for (size_t size = 1; size < MIB; size *= 2) {
                char *volatile block = malloc(size);
                free(memset(block, 1, size));
            }
        });
    }
    should_stop = true;
    EACH(thread, threads)
        join_thread(*thread);
}

enum { COUNTERS = 64 };

static void *count_on_each_page(void *area) {
    for (long value = 1; !should_stop; value++)
        for (long i = 0; i < COUNTERS; i++)
            atomic_store((atomic_long *)((char *)area + i * PAGE), value);
    return NULL;
}

// The child has the memory of one instant: no counter is ahead of the one that is written before
// it.
CASE(fork_while_a_thread_writes) {
    char *area = map_private(COUNTERS * PAGE);
    pthread_t thread = start_thread(count_on_each_page, area);
    while (!*(atomic_long *)area)
        nap();
    for (long round = rounds(40); round > 0; round--) {
        IN_CHILD({
            for (long i = 1; i < COUNTERS; i++) {
                CHECK(*(long *)(area + i * PAGE) <= *(long *)(area + (i - 1) * PAGE));
                CHECK(*(long *)(area + i * PAGE) >= *(long *)area - 1);
            }
        });
    }
    should_stop = true;
    join_thread(thread);
}

static void *fork_and_check(void *unused) {
    thread_local_word = 7;
    pid_t parent = getpid();
    for (int round = 0; round < 10; round++)
        IN_CHILD(CHECK(thread_local_word == 7 && gettid() == getpid() && getppid() == parent));
    return unused;
}

CASE(fork_from_other_threads) {
    pthread_t threads[3];
    EACH(thread, threads)
        *thread = start_thread(fork_and_check, NULL);
    EACH(thread, threads)
        join_thread(*thread);
}

static char child_stack[64 << 10] __attribute__((aligned(16)));

// As posix_spawn does it. On ARM64, musl's vfork() is a plain fork.
static pid_t vfork_to(int (*function)(void *)) {
    return clone(function, child_stack + sizeof child_stack, CLONE_VM | CLONE_VFORK | SIGCHLD,
                 NULL);
}

static void note_that_the_child_is_done(int number) {
    (void)number;
    initialised = zeroed;
}

static int borrow_memory(void *unused) {
    (void)unused;
    kill(getppid(), SIGUSR1);
    kill(getppid(), SIGCONT);
    handle(SIGUSR2, SIG_DFL, 0);
    close(STDERR_FILENO);
    nap();
    zeroed = getpid();
    return 3;
}

CASE(vfork_shares_memory_and_holds_the_parent) {
    handle(SIGUSR1, note_that_the_child_is_done, 0);
    handle(SIGUSR2, do_nothing, 0);
    pid_t child = vfork_to(borrow_memory);
    CHECK(zeroed == child && initialised == child);
    EQUAL(reap(child), 3);
    raise(SIGUSR2);
    SUCCEEDS(fcntl(STDERR_FILENO, F_GETFD));
}

static int crash(void *null) {
    return *(volatile int *)null;
}

static int kill_the_parent(void *unused) {
    (void)unused;
    pid_t parent = getppid();
    kill(parent, SIGKILL);
    while (getppid() == parent)
        nap();
    memset(map_private(MIB), 1, MIB);
    IN_CHILD(EQUAL(initialised, 5));
    send_byte(zeroed);
    return 0;
}

CASE(either_side_of_a_vfork_may_die) {
    EQUAL(reap(vfork_to(crash)), 128 + SIGSEGV);
    Pipe done = new_pipe();
    zeroed = done.writer;
    ENDS_WITH(128 + SIGKILL, vfork_to(kill_the_parent));
    close(done.writer);
    await_byte(done.reader);
}

CASE(plain_vfork) {
    for (int round = 0; round < 20; round++) {
        pid_t child = vfork(); // NOLINT(bugprone-unsafe-functions,cert-msc24-c,cert-msc33-c)
        if (child == 0)
            _exit(round);
        EQUAL(reap(child), round);
    }
}

CASE(exit_statuses) {
    ENDS_WITH(255, _exit(-1));
    ENDS_WITH(1, _exit(257));
    ENDS_WITH(9, syscall(SYS_exit, 9));
    ENDS_WITH(128 + SIGABRT, abort());
    ENDS_WITH(128 + SIGRTMAX, raise(SIGRTMAX));
}

CASE(wait4_chooses_among_children) {
    int status;
    FAILS(wait(&status), ECHILD);
    pid_t own_group = FORK(idle(NULL)), other_group = FORK(idle(NULL));
    SUCCEEDS(setpgid(other_group, other_group));
    EQUAL(waitpid(-1, &status, WNOHANG), 0);
    FAILS(waitpid(getpid(), &status, 0), ECHILD);
    FAILS(waitpid(-own_group, &status, 0), ECHILD);
    FAILS(waitpid(-1, &status, 0x1000), EINVAL);
    IN_CHILD(FAILS(waitpid(own_group, NULL, 0), ECHILD));
    kill(other_group, SIGTERM);
    SUCCEEDS(waitid(P_PID, other_group, &(siginfo_t){0}, WEXITED | WNOWAIT));
    EQUAL(waitpid(0, &status, WNOHANG), 0);
    SUCCEEDS(kill(other_group, 0));
    EQUAL(waitpid(-other_group, &status, 0), other_group);
    EQUAL(status, SIGTERM);
    FAILS(kill(other_group, 0), ESRCH);
    kill(own_group, SIGKILL);
    EQUAL(waitpid(0, NULL, 0), own_group);
    FAILS(waitpid(-1, &status, WNOHANG), ECHILD);
}

static void expect_event(pid_t child, int options, int code, int status) {
    siginfo_t info;
    SUCCEEDS(waitid(P_ALL, 0, &info, options));
    CHECK(info.si_signo == SIGCHLD && info.si_pid == child && info.si_uid == getuid());
    EQUAL(info.si_code, code);
    EQUAL(info.si_status, status);
}

CASE(waitid_reports_each_event) {
    siginfo_t info = {.si_signo = 1};
    pid_t child = FORK(idle(NULL));
    FAILS(waitid(P_ALL, 0, &info, WNOHANG), EINVAL);
    FAILS(waitid(77, 0, &info, WEXITED), EINVAL);
    SUCCEEDS(waitid(P_PGID, getpgrp(), &info, WEXITED | WNOHANG));
    CHECK(info.si_pid == 0 && info.si_signo == 0);
    kill(child, SIGSTOP);
    expect_event(child, WSTOPPED | WNOWAIT, CLD_STOPPED, SIGSTOP);
    expect_event(child, WSTOPPED, CLD_STOPPED, SIGSTOP);
    EQUAL(waitpid(child, NULL, WUNTRACED | WNOHANG), 0);
    kill(child, SIGCONT);
    expect_event(child, WCONTINUED, CLD_CONTINUED, SIGCONT);
    kill(child, SIGTERM);
    expect_event(child, WEXITED, CLD_KILLED, SIGTERM);
    expect_event(FORK(_exit(7)), WEXITED, CLD_EXITED, 7);
}

static void use_20_milliseconds(void) {
    while (clock() < CLOCKS_PER_SEC / 50)
        for (volatile int i = 0; i < 100000; i++)
            continue;
}

static long microseconds_in(const struct rusage *usage) {
    return (usage->ru_utime.tv_sec + usage->ru_stime.tv_sec) * 1000000 + usage->ru_utime.tv_usec +
           usage->ru_stime.tv_usec;
}

CASE(wait4_reports_processor_time) {
    struct rusage usage;
    SUCCEEDS(wait4(FORK(IN_CHILD(use_20_milliseconds())), NULL, 0, &usage));
    CHECK(microseconds_in(&usage) >= 10000);
    SUCCEEDS(getrusage(RUSAGE_CHILDREN, &usage));
    CHECK(microseconds_in(&usage) >= 10000);
    IN_CHILD(CHECK(getrusage(RUSAGE_CHILDREN, &usage) == 0 && microseconds_in(&usage) == 0));
}

static void *reap_for_another_thread(void *child) {
    return (void *)(long)reap(*(pid_t *)child);
}

CASE(any_thread_may_wait) {
    pid_t child = FORK(_exit(4));
    EQUAL(join_thread(start_thread(reap_for_another_thread, &child)), 4);
}

CASE(sigchld_describes_the_child) {
    mask(SIG_BLOCK, SIGCHLD);
    pid_t child = FORK(_exit(6));
    siginfo_t info = await_signal(SIGCHLD);
    CHECK(info.si_pid == child && info.si_code == CLD_EXITED && info.si_status == 6);
    EQUAL(waitpid(child, NULL, WNOHANG), child);

    child = FORK(raise(SIGSTOP));
    info = await_signal(SIGCHLD);
    CHECK(info.si_pid == child && info.si_code == CLD_STOPPED && info.si_status == SIGSTOP);
    kill_and_reap(child);
    EQUAL(await_signal(SIGCHLD).si_code, CLD_KILLED);

    handle(SIGCHLD, do_nothing, SA_NOCLDSTOP);
    child = FORK(raise(SIGSTOP));
    EQUAL(waitpid(child, NULL, WUNTRACED), child);
    kill_and_reap(child);
    EQUAL(await_signal(SIGCHLD).si_code, CLD_KILLED);
}

CASE(ignoring_sigchld_leaves_no_zombies) {
    for (int round = 0; round < 2; round++) {
        handle(SIGCHLD, round ? do_nothing : SIG_IGN, round ? SA_NOCLDWAIT | SA_RESTART : 0);
        volatile int *is_done = map_shared(PAGE);
        FORK({});
        FORK({
            nap();
            *is_done = true;
        });
        FAILS(wait(NULL), ECHILD);
        CHECK(*is_done);
    }
}

CASE(orphans_live_on) {
    Pipe done = new_pipe();
    IN_CHILD({
        pid_t parent = getpid();
        FORK({
            while (getppid() == parent)
                nap();
            CHECK(!IS_SANDBOXED || getppid() == 1);
            send_byte(done.writer);
        });
    });
    close(done.writer);
    await_byte(done.reader);
    FAILS(wait(NULL), ECHILD);
}

CASE(groups) {
    pid_t leader = FORK(idle(NULL)), member = FORK(idle(NULL)), outsider = FORK(idle(NULL));
    EQUAL(getpgid(leader), getpgrp());
    FAILS(setpgid(member, leader), EPERM);
    FAILS(setpgid(member, -1), EINVAL);
    SUCCEEDS(setpgid(leader, 0));
    SUCCEEDS(setpgid(member, leader));
    IN_CHILD(FAILS(setpgid(outsider, leader), ESRCH));
    kill_and_reap(leader);
    EQUAL(getpgid(member), leader);
    FAILS(getpgid(leader), ESRCH);
    SUCCEEDS(kill(-leader, SIGTERM));
    EQUAL(reap(member), 128 + SIGTERM);
    FAILS(kill(-leader, 0), ESRCH);
    kill_and_reap(outsider);
    IN_CHILD({
        SUCCEEDS(setpgid(0, 0));
        pid_t child = FORK(idle(NULL));
        handle(SIGTERM, SIG_IGN, 0);
        SUCCEEDS(kill(0, SIGTERM));
        EQUAL(reap(child), 128 + SIGTERM);
    });
}

CASE(sessions) {
    Pipe ready = new_pipe();
    pid_t session = getsid(0), group = getpgrp();
    pid_t child = FORK({
        EQUAL(getsid(0), session);
        EQUAL(setsid(), getpid());
        FAILS(setsid(), EPERM);
        FAILS(setpgid(0, 0), EPERM);
        IN_CHILD(FAILS(setpgid(0, group), EPERM));
        send_byte(ready.writer);
        idle(NULL);
    });
    close(ready.writer);
    await_byte(ready.reader);
    CHECK(getsid(child) == child && getpgid(child) == child);
    FAILS(setpgid(child, group), EPERM);
    kill_and_reap(child);
    IN_CHILD({
        SUCCEEDS(setpgid(0, 0));
        FAILS(setsid(), EPERM);
    });
}

static void *count_for_ever(void *counter) {
    for (;;)
        ++*(atomic_long *)counter;
}

CASE(stopping_holds_every_thread) {
    atomic_long *counter = map_shared(PAGE);
    pid_t child = FORK({
        start_thread(count_for_ever, counter);
        start_thread(idle, NULL);
        count_for_ever(counter);
    });
    SUCCEEDS(setpgid(child, child));
    int numbers[] = {SIGSTOP, SIGTSTP, SIGTTIN, SIGTTOU}, status;
    EACH(number, numbers) {
        for (long before = *counter; *counter == before;)
            nap();
        kill(child, *number);
        EQUAL(waitpid(child, &status, WUNTRACED), child);
        CHECK(WIFSTOPPED(status) && WSTOPSIG(status) == *number);
        long count = *counter;
        nap();
        EQUAL(*counter, count);
        kill(child, SIGCONT);
        CHECK(waitpid(child, &status, WCONTINUED) == child && WIFCONTINUED(status));
    }
    kill_and_reap(child);
}

CASE(a_stopped_process_keeps_its_signals_and_its_call) {
    Pipe input = new_pipe();
    pid_t child = FORK({
        char byte;
        EQUAL(read(input.reader, &byte, 1), 1);
        send_byte(input.writer);
        idle(NULL);
    });
    nap();
    kill(child, SIGSTOP);
    EQUAL(waitpid(child, NULL, WUNTRACED), child);
    kill(child, SIGCONT);
    nap();
    send_byte(input.writer);
    nap();
    kill(child, SIGSTOP);
    EQUAL(waitpid(child, NULL, WUNTRACED), child);
    kill(child, SIGTERM);
    nap();
    EQUAL(waitpid(child, NULL, WNOHANG), 0);
    kill(child, SIGCONT);
    EQUAL(reap(child), 128 + SIGTERM);
}

CASE(stop_and_continue_cancel_each_other) {
    mask(SIG_BLOCK, SIGTSTP);
    mask(SIG_BLOCK, SIGCONT);
    raise(SIGTSTP);
    raise(SIGCONT);
    CHECK(!is_pending(SIGTSTP) && is_pending(SIGCONT));
    raise(SIGTSTP);
    CHECK(is_pending(SIGTSTP) && !is_pending(SIGCONT));
}

// No shell is left to continue such a group.
CASE(orphaned_groups_do_not_stay_stopped) {
    IN_CHILD({
        SUCCEEDS(setsid());
        raise(SIGTSTP);
    });
    Pipe done = new_pipe();
    IN_CHILD({
        SUCCEEDS(setsid());
        pid_t job = FORK({
            SUCCEEDS(setpgid(0, 0));
            mask(SIG_BLOCK, SIGHUP);
            raise(SIGSTOP);
            await_signal(SIGHUP);
            send_byte(done.writer);
        });
        EQUAL(waitpid(job, NULL, WUNTRACED), job);
    });
    close(done.writer);
    await_byte(done.reader);
}

SANDBOX_CASE(kill_reaches_only_the_sandbox) {
    CHECK(getpid() == 1 && getppid() == 0);
    for (pid_t other = 2; other < 1000; other++)
        FAILS(kill(other, 0), ESRCH);
    FAILS(kill(-1, 0), ESRCH);
    pid_t victim = FORK(idle(NULL));
    IN_CHILD(SUCCEEDS(kill(-1, SIGTERM)));
    EQUAL(reap(victim), 128 + SIGTERM);
}

SANDBOX_CASE(the_first_process_takes_the_others_with_it) {
    FORK(spin(NULL));
    FORK(idle(NULL));
    EQUAL(waitpid(FORK(raise(SIGSTOP)), NULL, WUNTRACED) > 0, true);
}
