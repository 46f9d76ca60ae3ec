#include "tools.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "demangle.h"
#include "installation.h"
#include "report.h"

enum { NAME_SIZE = 40 };

static void set_variable(const char *name, const char *value) {
    if ((value ? setenv(name, value, true) : unsetenv(name)) != 0)
        fail(STATUS_FAILED, "out of memory");
}

// The script takes its command from variables, a word in each, so that nothing needs quoting.
static void export_command(struct words command) {
    for (size_t i = 0; i <= command.count; i++) {
        char name[NAME_SIZE];
        snprintf(name, sizeof name, "LFI_GDB_WORD_%zu", i);
        set_variable(name, command.list[i]);
    }
}

// A newline would end a command of gdb's. And gdb hands the path to a shell, but quotes it only for
// some of the shell's special characters.
static char *path_for_gdb(const char *program) {
    static const char unquoted[] = "`|\\*?[{";
    char *path = realpath(program, NULL);
    if (!path)
        fail(STATUS_FAILED, "--gdb: %s: %s", program, strerror(errno));
    for (const char *next = path; *next; next++)
        if (iscntrl((unsigned char)*next) || strchr(unquoted, *next))
            fail(STATUS_FAILED, "--gdb: %s: the path may have no control character, and none of %s",
                 path, unquoted);
    return path;
}

// The emulated runtime verifies the program too, but only after gdb has read it.
static void verify_foreign(char *path) {
    char *command[] = {needed_file("bin/lfi-verify"), path, NULL};
    pid_t child;
    int status;
    signal(SIGCHLD, SIG_DFL); // if it were ignored, the status would be lost
    int cause = posix_spawn(&child, command[0], NULL, NULL, command, environ);
    if (cause)
        fail(STATUS_FAILED, "--gdb: cannot run %s: %s", command[0], strerror(cause));
    if (waitpid(child, &status, 0) != child || status != 0)
        exit(STATUS_REJECTED);
}

void become_gdb(const struct options *options, struct words runtime, bool is_emulated) {
    char *program = path_for_gdb(options->program);
    if (is_emulated)
        verify_foreign(program);
    char *script = needed_file("share/lfi/gdb_guest.py");
    if (access(script, R_OK) != 0)
        fail(STATUS_FAILED, "--gdb needs %s: %s", script, strerror(errno));
    words_add_all(&runtime, options->for_debuggee.list);
    WORDS_ADD(&runtime, "--debuggee", "--");
    export_command(runtime);
    set_variable("LFI_GDB_EMULATED", is_emulated ? "yes" : NULL);

    const char *gdb = is_emulated ? "gdb-multiarch" : "gdb";
    struct words command = {0};
    WORDS_ADD(&command, gdb, "-quiet");
    WORDS_ADD(&command, "-iex", "set auto-load off"); // a program can name scripts, or hold them
    // Should the script fail, `run` must not start the guest outside a sandbox.
    WORDS_ADD(&command, "-ex", "set startup-with-shell on", "-ex", "set exec-wrapper false");
    WORDS_ADD(&command, "-x", script);
    words_add_all(&command, options->for_gdb.list);
    WORDS_ADD(&command, "--args", program);
    words_add_all(&command, options->arguments.list + 1);
    report("--gdb does not confine the program: debug only what you would run natively");
    execvp(gdb, (char *const *)command.list);
    fail(STATUS_FAILED, "--gdb: cannot run %s: %s (install the package %s)", gdb, strerror(errno),
         gdb);
}

static void do_nothing(int number) {
    (void)number;
}

// A debugger stops at the signal. Without one nothing happens.
static void show_debugger(int number) {
    struct sigaction harmless = {.sa_handler = do_nothing}, before;
    sigset_t only, mask;
    sigemptyset(&only);
    sigaddset(&only, number);
    if (sigaction(number, &harmless, &before) != 0)
        return;
    sigprocmask(SIG_UNBLOCK, &only, &mask);
    raise(number);
    sigprocmask(SIG_SETMASK, &mask, NULL);
    sigaction(number, &before, NULL);
}

void stop_at_start(void) {
    if (!getenv("LFI_GDB_EMULATED")) // under QEMU the script waits at a breakpoint instead
        show_debugger(SIGTRAP);
}

void stop_at_end(const lfi_error *error) {
    int number = lfi_error_signal(error);
    if (number && number != SIGSEGV && number != SIGBUS && number != SIGILL && number != SIGFPE &&
        number != SIGTRAP)
        show_debugger(number);
}

void write_perf_map(lfi_sandbox *sandbox) {
    char *map, path[NAME_SIZE];
    lfi_error *error = lfi_sandbox_perf_map(sandbox, &map);
    if (error)
        fail(STATUS_FAILED, "--perf-map: %s", lfi_error_message(error));
    // Anyone can guess the name, and leave a link there. So the file must be a new one.
    snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    unlink(path);
    int file = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (file < 0)
        fail(STATUS_FAILED, "--perf-map: cannot create %s: %s", path, strerror(errno));
    if (dprintf(file, "%s", demangle(map)) < 0 || close(file) != 0) {
        int cause = errno;
        unlink(path);
        fail(STATUS_FAILED, "--perf-map: cannot write %s: %s", path, strerror(cause));
    }
}
