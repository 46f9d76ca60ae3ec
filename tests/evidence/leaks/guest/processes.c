// A program's threads and processes. All share one pair of streams, so they take turns to report.
#include "guest.h"

#include <sched.h>
#include <sys/wait.h>

enum { STACK_SIZE = 256 * KIB, RIVAL_INPUT = 10, RIVAL_OUTPUT = 11, SWITCHES = 4 };

static const char *occasion;

static void execute(const char *path, const char *role, const char *name) {
    const char *arguments[] = {role, rival_secret, name, NULL};
    in_child = NULL;
    if (name[sizeof "execve" - 1])
        ORDEAL(execveat, AT_FDCWD, path, arguments);
    else
        ORDEAL(execve, path, arguments);
    __builtin_trap();
}

static void reap(long child) {
    static int status;
    CALL(wait4, child, &status, 0, out);
    if (status)
        report("a child", last_dump, A_FAILED_CALL, status);
}

// Rivals ------------------------------------------------------------------------------------------

void be_rival(void) {
    for (long turn = 0; ORDEAL(read, RIVAL_INPUT, out, 1) == 1; turn++) {
        is_messy = turn % 2;
        PLAIN(write, RIVAL_OUTPUT, "", 1);
    }
    ORDEAL(exit_group);
    __builtin_trap();
}

// Each of the probe's reads waits for the rival to run, and to stop with its registers spoilt.
void meet_rival(const char *path) {
    int there[2], back[2];
    PLAIN(pipe2, there, O_CLOEXEC);
    PLAIN(pipe2, back, O_CLOEXEC);
    long rival = PLAIN(clone, SIGCHLD);
    if (!rival) {
        PLAIN(dup3, there[0], RIVAL_INPUT);
        PLAIN(dup3, back[1], RIVAL_OUTPUT);
        execute(path, "rival", "execve");
    }
    for (int turn = 0; turn < SWITCHES; turn++) {
        is_messy = turn / 2 % 2;
        PLAIN(write, there[1], "", 1);
        ORDEAL(read, back[0], out, 1);
        report("switch by a pipe", last_dump, AN_EVENT, 0);
        PLAIN(write, there[1], "", 1);
        ORDEAL(lfi_yield, rival); // it fails if another thread has taken the rival
        PLAIN(read, back[0], out, 1);
        report("switch by a yield", last_dump, AN_EVENT, 0);
        PLAIN(write, there[1], "", 1);
        PLAIN(read, back[0], out, 1);
    }
    PLAIN(close_range, 3, -1);
    CALL(waitid, P_PID, rival, out, WEXITED | WNOWAIT, more_out);
    reap(rival);
}

// Children ----------------------------------------------------------------------------------------

static volatile bool has_child_dumped, may_child_report;

static void report_and_exit(uint64_t dump) {
    report(occasion, dump, AN_EVENT, 0);
    PLAIN(exit_group);
}

static void wait_report_and_exit(uint64_t dump) {
    has_child_dumped = true;
    while (!may_child_report)
        PLAIN(sched_yield);
    report("new thread", dump, AN_EVENT, 0);
    in_child = NULL;
    ORDEAL(exit);
}

static void start_child(const char *label, const char *name, long number, const long arguments[6]) {
    occasion = label;
    in_child = report_and_exit;
    long child = ordeal(number, arguments);
    in_child = NULL;
    PLAIN(waitid, P_PID, child, 0, WEXITED | WNOWAIT);
    reap(report_call(name, child, 0));
    report("exit_group", last_dump, A_CALL, 0);
}

static void start_thread(long stack_top) {
    enum { FLAGS = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD };
    static volatile int id;
    in_child = wait_report_and_exit;
    // The architectures differ in where the child's id goes.
    long thread =
        ORDEAL(clone, FLAGS | CLONE_PARENT_SETTID | CLONE_CHILD_CLEARTID, stack_top, &id, &id, &id);
    while (thread > 0 && !has_child_dumped)
        PLAIN(sched_yield);
    report_call("clone", thread, 0);
    may_child_report = true;
    while (id)
        PLAIN(sched_yield);
    report("exit", last_dump, A_CALL, 0);
}

static void use_child(void (*function)(const char *), const char *argument) {
    long child = PLAIN(clone, SIGCHLD);
    if (!child) {
        function(argument);
        PLAIN(exit_group);
    }
    reap(child);
}

void execute_probe(const char *name) {
    execute("/proc/self/exe", "executed", name);
}

// It leaves a slot full of secrets for the next fork or execve.
static void execute_soiler(const char *name) {
    execute("/proc/self/exe", "soil", name);
}

// It executes a probe in turn, with its secret in every register.
static void execute_predecessor(const char *name) {
    execute("/proc/self/exe", "predecessor", name);
}

// The first process cannot do either of these.
static void leave_group(const char *unused) {
    (void)unused;
    CALL(setpgid, 0, 1);
    CALL(setsid);
}

void use_processes(void) {
    long stack_top = PLAIN(mmap, 0, STACK_SIZE, RW, ANONYMOUS, -1) + STACK_SIZE - 256;
    for (int round = 0; round < 2; round++) {
        is_messy = round;
        use_child(execute_soiler, "execve");
        start_child("forked child", "clone", SYS_clone, ARGUMENTS(SIGCHLD));
        use_child(execute_soiler, "execve");
        use_child(execute_predecessor, round ? "execveat" : "execve");
    }
    start_child("child that shares memory", "clone", SYS_clone,
                ARGUMENTS(CLONE_VM | CLONE_VFORK | SIGCHLD, stack_top));
#ifdef __x86_64__
    start_child("child of fork", "fork", SYS_fork, ARGUMENTS());
    start_child("child of vfork", "vfork", SYS_vfork, ARGUMENTS());
#endif
    use_child(leave_group, NULL);
    CALL(lfi_yield, 1);
    CALL(sched_setaffinity, 0, sizeof(long), LONGS(-1));
    start_thread(stack_top);
}
