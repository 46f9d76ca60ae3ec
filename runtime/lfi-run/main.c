// lfi-run: runs one program in one sandbox. It frees nothing, since exiting does that faster.
#include <fcntl.h>
#include <lfi.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "demangle.h"
#include "directories.h"
#include "emulator.h"
#include "forwarding.h"
#include "hints.h"
#include "installation.h"
#include "options.h"
#include "report.h"
#include "tools.h"
#include "trace/trace.h"

// With the process to itself, a guest can have about as much as a Linux program does.
enum { STREAM_COUNT = 3, MAX_DESCRIPTORS = 1024, MAX_MAPPINGS = 32768 };

static volatile sig_atomic_t exit_status;

static int status_for(const lfi_error *error) {
    switch (lfi_error_get_kind(error)) {
    case LFI_ERROR_NOT_FOUND:
        return STATUS_NOT_FOUND;
    case LFI_ERROR_REJECTED:
        return STATUS_REJECTED;
    case LFI_ERROR_TRAP:
        return STATUS_SIGNAL_BASE + lfi_error_signal(error);
    case LFI_ERROR_TIMEOUT:
        return STATUS_TIMED_OUT;
    default:
        return STATUS_FAILED;
    }
}

static void check(const lfi_error *error) {
    if (error)
        fail(STATUS_FAILED, "%s", lfi_error_message(error));
}

static void check_option(const lfi_error *error, const char *option, const char *value) {
    if (error)
        fail(STATUS_FAILED, "%s %s: %s", option, value, lfi_error_message(error));
}

// A closed stream's number must not go to the next file opened, and be lent to the guest.
static void find_open_streams(bool is_open[STREAM_COUNT]) {
    for (int stream = 0; stream < STREAM_COUNT; stream++) {
        is_open[stream] = fcntl(stream, F_GETFD) >= 0;
        if (!is_open[stream] && open("/", O_PATH | O_CLOEXEC) != stream)
            exit(STATUS_FAILED);
    }
}

// The guest's descriptors come out of this process's, and so do the runtime's own.
static void make_room_for_descriptors(const struct options *options) {
    rlim_t needed = 2 * (MAX_DESCRIPTORS + options->threads.value + options->directory_count);
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < needed) {
        limit.rlim_cur = MIN(needed, limit.rlim_max);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
}

static void set_limit(lfi_sandbox *sandbox, lfi_limit which, const char *option,
                      struct limit_option limit) {
    if (limit.value)
        check_option(lfi_sandbox_set_limit(sandbox, which, limit.value), option,
                     limit.text ? limit.text : "by default");
}

static void allow(lfi_sandbox *sandbox, lfi_network_access access, const char *option,
                  struct words addresses) {
    static const char *const loopbacks[] = {"127.0.0.1", "[::1]"};
    for (size_t i = 0; i < addresses.count; i++) {
        const char *text = addresses.list[i], *port = strchrnul(text, ':');
        if (port - text != sizeof "localhost" - 1 ||
            strncasecmp(text, "localhost", port - text) != 0) {
            check_option(lfi_sandbox_allow(sandbox, access, text), option, text);
            continue;
        }
        for (size_t j = 0; j < sizeof loopbacks / sizeof *loopbacks; j++) {
            char *numeric;
            if (asprintf(&numeric, "%s%s", loopbacks[j], port) < 0)
                fail(STATUS_FAILED, "out of memory");
            check_option(lfi_sandbox_allow(sandbox, access, numeric), option, text);
            free(numeric);
        }
    }
}

static void configure(lfi_sandbox *sandbox, const struct options *options,
                      const char *working_directory) {
    check(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_DESCRIPTORS, MAX_DESCRIPTORS));
    check(lfi_sandbox_set_limit(sandbox, LFI_LIMIT_MAPPINGS, MAX_MAPPINGS));
    set_limit(sandbox, LFI_LIMIT_NANOSECONDS, "--timeout", options->timeout);
    set_limit(sandbox, LFI_LIMIT_MEMORY, "--memory", options->memory);
    set_limit(sandbox, LFI_LIMIT_PROCESSES, "--processes", options->processes);
    set_limit(sandbox, LFI_LIMIT_THREADS, "--threads", options->threads);
    make_room_for_descriptors(options);
    allow(sandbox, LFI_LISTEN, "--listen", options->listen_addresses);
    allow(sandbox, LFI_CONNECT, "--connect", options->connect_addresses);
    // Only a library is refused, and the run has a better message for that.
    lfi_error_free(lfi_sandbox_give_terminal(sandbox));
    mode_t mask = umask(0);
    umask(mask);
    check(lfi_sandbox_set_umask(sandbox, mask));
    if (working_directory)
        check(lfi_sandbox_set_directory(sandbox, working_directory));
    for (size_t i = 0; i < options->directory_count; i++) {
        const struct directory_option *option = &options->directories[i];
        check_option(lfi_sandbox_grant(sandbox, option->host, option->guest,
                                       option->is_read_only ? LFI_READ_ONLY : LFI_READ_WRITE),
                     "--dir", option->text);
    }
}

static void exit_now(int number) {
    (void)number;
    _exit(exit_status);
}

// The guest may have left standard error broken, or full. Neither may change the exit status, or
// outlast a timeout.
static void guard_final_report(const struct options *options) {
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);
    if (options->timeout.text) {
        signal(SIGALRM, exit_now);
        alarm(1);
    }
}

// `error` is NULL if the guest exited.
static void report_ending(const struct options *options, const lfi_error *error) {
    const char *program = options->program;
    const char *backtrace = error ? demangle(lfi_error_backtrace(error)) : "";
    guard_final_report(options);
    if (!error)
        return;
    if (lfi_error_get_kind(error) == LFI_ERROR_TIMEOUT)
        report("%s: timed out after %s", program, options->timeout.text);
    else
        report("%s: %s", program, lfi_error_message(error));
    fputs(backtrace, stderr);
}

int main(int count, char **arguments) {
    bool is_open[STREAM_COUNT];
    find_open_streams(is_open);
    static struct options options;
    options_parse(count, arguments, &options);

    lfi_engine *engine;
    lfi_module *module;
    lfi_sandbox *sandbox;
    check(lfi_engine_new(&engine));
    lfi_engine_defer_sharing(engine);
    if (options.allows_stores_only)
        lfi_engine_allow_stores_only(engine);
    lfi_error *error = lfi_module_from_file(engine, options.program, &module);
    if (error) {
        if (status_for(error) == STATUS_REJECTED)
            emulate_if_foreign(&options, (const char *const *)arguments + 1);
        bool is_unfound_name =
            status_for(error) == STATUS_NOT_FOUND && !strchr(options.program, '/');
        fail(status_for(error), "%s: %s%s", options.program, demangle(lfi_error_message(error)),
             is_unfound_name ? " (give its path: PATH is not searched)" : "");
    }
    if (options.wants_gdb) {
        struct words runtime = {0};
        words_add(&runtime, needed_file("bin/lfi-run"));
        become_gdb(&options, runtime, false);
    }
    if (options.wants_slot_zero)
        check(lfi_engine_reserve_slot_zero(engine));
    check(lfi_sandbox_new(module, &sandbox));
    for (int stream = 0; stream < STREAM_COUNT; stream++)
        if (is_open[stream])
            check(lfi_sandbox_set_stream(sandbox, stream, stream));
    const char *working_directory = choose_working_directory(&options);
    configure(sandbox, &options, working_directory);
    if (options.wants_perf_map)
        write_perf_map(sandbox);
    if (options.wants_trace)
        check(trace_start(sandbox, options.timeout.value));
    forwarding_start(sandbox, options.is_debuggee ? 0 : options.timeout.value);
    if (options.is_debuggee)
        stop_at_start();

    int status = 0;
    error = lfi_sandbox_run(sandbox, options.arguments.list, options.environment, &status);
    if (!error && status == 0)
        return 0;
    forwarding_finish(error ? lfi_error_signal(error) : 0);
    exit_status = error ? status_for(error) : status;
    // Like a shell, keep quiet about a closed pipe: it is how pipelines end.
    if (!error || lfi_error_signal(error) != SIGPIPE) {
        report_ending(&options, error);
        suggest_grant(&options, sandbox, working_directory);
    }
    if (error && options.is_debuggee)
        stop_at_end(error);
    return exit_status;
}
