// Processes and threads, each of which goes on to take steps of its own.
#include "fuzz.h"

#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define THEME PROCESSES

enum {
    THREAD = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD,
    STACK_SIZE = 8 * UNIT,
};

// A vfork's child runs further down its parent's stack, and so must never return.
__attribute__((noinline)) static void start_child(void) {
    long id = PLAIN(gettid);
    for (long i = id % 16; i > 0; i--)
        below(2); // so that it parts from its parent
    if (id == PLAIN(getpid) && is_first) {
        is_first = false;
        begin(below(INT32_MAX));
    }
    live(below(ONE_OF(4, 40, 400)));
}

__attribute__((noinline)) static void spawn(long number, const long arguments[6]) {
    bool was_first = is_first;
    if (raw_call(number, arguments) == 0) {
        start_child();
        __builtin_trap();
    }
    is_first = was_first;
}

static long new_stack(void) {
    long bottom = PLAIN(mmap, 0, STACK_SIZE, RW, MAP_PRIVATE | MAP_ANONYMOUS);
    return bottom + STACK_SIZE - 4096;
}

static void clone_with(long flags, long stack) {
    flags |= SOME_OF(CLONE_SETTLS, CLONE_PARENT_SETTID, CLONE_CHILD_CLEARTID, CLONE_SYSVSEM);
    long *arguments = SPOILT(is_first ? 1 : -1, flags, stack, ROOM(int), ROOM(int), ROOM(int));
    if (stack >= 0)
        spawn(SYS_clone, arguments);
}

STEP(thread, 3) {
    if (!is_library)
        clone_with(THREAD, new_stack());
}

STEP(process, 4) {
    if (ONE_IN(4))
        prepare_to_wait();
    long flags = ONE_OF(0, 0, 0, CLONE_VFORK, CLONE_VM | CLONE_VFORK, dares(2) ? CLONE_VM : 0);
    clone_with(flags | (ONE_IN(4) ? signal_number() : SIGCHLD),
               flags & CLONE_VM && !is_library ? new_stack() : 0);
}

static long program(void) {
    static const char *const names[] = {"/ro/program", "/ro/other",   "/proc/self/exe",
                                        "/ro/script",  "/ro/library", "/ro/broken",
                                        "/ro/loop",    "/rw/script"};
    return text(names[below(COUNT(names))]);
}

static long strings(void) {
    char seed[] = {(char)('1' + below(9)), (char)('0' + below(10)), (char)('0' + below(10)), '\0'};
    if (!ONE_IN(30))
        return PLACE(long[4], text("program"), text(seed), MAYBE(path()), 0);
    // Long enough to pass the limit.
    static long list[1200];
    long string = (long)memset((char *)ARENA + UNIT, 'x', 4000);
    EACH(item, list)
        *item = string;
    list[below(COUNT(list))] = 0;
    return (long)list;
}

STEP(write_script, 1) {
    static const char *const pieces[] = {"#!", " ",  "/ro/program", "/rw/script",  "\t",
                                         "\r", "\n", "7",           "\xef\xbb\xbf"};
    char line[700], *end = stpcpy(line, ONE_IN(4) ? "\xef\xbb\xbf#!" : "#!");
    if (ONE_IN(8))
        end = (char *)memset(end, '/', 256) + 240 + below(16);
    for (long count = ONE_OF(1, 2, 4, 30); count > 0; count--)
        end = stpcpy(end, pieces[below(COUNT(pieces))]);
    long file = PLAIN(openat, AT_FDCWD, (long)"/rw/script",
                      O_WRONLY | O_CREAT | O_TRUNC | O_NONBLOCK, 0777);
    PLAIN(write, file, (long)line, end - line);
    PLAIN(close, file);
}

STEP(execute, 4) {
    if (is_first && !ONE_IN(12))
        return;
    if (ONE_IN(2)) {
        TRY(execve, ONE_IN(8) ? path() : program(), strings(), MAYBE(strings()));
        return;
    }
    long file = ONE_IN(2) ? opened(REGULAR, PLAIN(openat, AT_FDCWD, program(), O_NONBLOCK)) : -1;
    TRY(execveat, file < 0 ? descriptor(DIRECTORY) : file, file < 0 ? program() : text(""),
        strings(), MAYBE(strings()), file < 0 ? SOME_OF(AT_SYMLINK_NOFOLLOW) : AT_EMPTY_PATH);
}

WAITING_CALL(wait4, 8, ONE_OF(-1, -1, 0, process(), -process()), MAYBE(ROOM(int)),
             SOME_OF(WNOHANG, WUNTRACED, WCONTINUED), MAYBE(ROOM(struct rusage)))
WAITING_CALL(waitid, 4, below(3), process(), MAYBE(ROOM(siginfo_t)),
             WEXITED ^ SOME_OF(WNOHANG, WEXITED, WSTOPPED, WCONTINUED, WNOWAIT),
             MAYBE(ROOM(struct rusage)))
CALL(setpgid, 3, MAYBE(process()), MAYBE(process()))
CALL(setsid, 1)
CALL(getpgid, 1, process())
CALL(getsid, 1, process())
CALL(sched_yield, 2)
CALL(lfi_yield, 3, process())
CALL(sched_getaffinity, 1, process(), ONE_OF(8, 128), room(128))
CALL(sched_setaffinity, 1, process(), ONE_OF(1, 8, 128), PLACE(long, ONE_OF(-1, -1, 1, 2)))

#ifdef __x86_64__
STEP(fork, 1) {
    spawn(ONE_IN(2) ? SYS_fork : SYS_vfork, (const long[6]){0});
}
#endif
