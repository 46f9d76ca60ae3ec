#include "tools.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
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

void become_gdb(const struct options *options, struct words runtime, bool is_emulated) {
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
    // Should the script fail, `run` must not start the guest outside a sandbox.
    WORDS_ADD(&command, "-ex", "set startup-with-shell on", "-ex", "set exec-wrapper false");
    WORDS_ADD(&command, "-x", script);
    words_add_all(&command, options->for_gdb.list);
    WORDS_ADD(&command, "--args", must_allocate(realpath(options->program, NULL)));
    words_add_all(&command, options->arguments.list + 1);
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
    // Under QEMU the script waits at a breakpoint instead, and only a signal with a handler stops.
    if (getenv("LFI_GDB_EMULATED"))
        signal(SIGINT, do_nothing);
    else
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
