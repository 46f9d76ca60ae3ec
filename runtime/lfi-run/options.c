#include "options.h"

#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/param.h>
#include <unistd.h>

#include "report.h"

static const char help[] =
    "Usage: lfi-run [OPTION]... PROGRAM [ARGUMENT]...\n"
    "Verifies PROGRAM, which lfi-clang built, and runs it in a sandbox. It sees standard input,\n"
    "output and error, and nothing else of the host unless granted.\n"
    "\n"
    "  --dir HOST[:GUEST][:ro]  grant the directory HOST; at the absolute path GUEST; read-only\n"
    "  --listen ADDR:PORT       let the program listen there, as in 127.0.0.1:8080 or [::]:80\n"
    "  --connect ADDR:PORT      let it connect there. ADDR is numeric, or localhost\n"
    "  --env NAME=VALUE         set an environment variable\n"
    "  --inherit-env            pass on the host's variables too\n"
    "  --argv0 NAME             tell the program that this is its name\n"
    "  --memory SIZE            limit all processes' memory, as in 256M or 16G (default: 4G)\n"
    "  --processes N            limit the number of processes (default: 256)\n"
    "  --threads N              limit the threads of all processes (default: 1024)\n"
    "  --timeout TIME           limit wall-clock time, as in 500ms, 2s, 5m or 1h\n"
    "  --sandbox full|stores    with stores, also run programs that can read all of lfi-run\n"
    "  --trace                  print runtime calls and signals on standard error, as strace "
    "would\n"
    "  --gdb                    debug the program; gdb's options, such as -ex run, may follow.\n"
    "                           Only for programs you would run natively: gdb reads the file, and\n"
    "                           writes breakpoints where its symbols say, which can undo guards\n"
    "  --perf-map               name the program's functions for perf, in /tmp/perf-PID.map\n"
    "  --slot-zero              put the sandbox at address zero, for perf's call graphs\n"
    "  --help, --version\n"
    "\n"
    "Ctrl-C and other signals go to the program, which may ignore them. SIGKILL always ends it.\n"
    "\n"
    "Exit status: the program's own, or\n"
    "  124    it timed out             126    it failed verification, or cannot be read\n"
    "  125    lfi-run itself failed    127    it was not found\n"
    "  128+N  it trapped, or signal N ended it\n";

enum { DEFAULT_PROCESSES = 256, DEFAULT_THREADS = 1024, MAX_SPELLINGS = 6 };

struct unit {
    double scale; // 0 ends a table
    const char *spellings[MAX_SPELLINGS];
};

static const struct unit size_units[] = {{1, {"", "B"}},
                                         {0x1p10, {"K", "KB", "Ki", "KiB"}},
                                         {0x1p20, {"M", "MB", "Mi", "MiB"}},
                                         {0x1p30, {"G", "GB", "Gi", "GiB"}},
                                         {0}};
static const struct unit time_units[] = {{1e6, {"ms", "msec"}},
                                         {1e9, {"", "s", "sec", "secs", "second", "seconds"}},
                                         {60e9, {"m", "min", "mins", "minute", "minutes"}},
                                         {3600e9, {"h", "hr", "hour", "hours"}},
                                         {86400e9, {"d", "day", "days"}},
                                         {0}};

// A positive decimal number and a unit, with any spaces. Returns 0 for anything else.
static uint64_t parse_quantity(const char *text, const struct unit *units) {
    char *end, suffix[16] = "", excess;
    double number = strtod(text, &end);
    if (end > text + strspn(text, " 0123456789.") || sscanf(end, "%15s %c", suffix, &excess) == 2)
        return 0;
    for (; units->scale > 0; units++)
        for (size_t i = 0; i < MAX_SPELLINGS && units->spellings[i]; i++)
            if (strcasecmp(suffix, units->spellings[i]) == 0 && number * units->scale < 0x1p63)
                return (uint64_t)(number * units->scale);
    return 0;
}

static struct limit_option parse_count(const char *option, const char *text) {
    char *end;
    uint64_t count = strtoull(text, &end, 10);
    if (count == 0 || end > text + strspn(text, " 0123456789") || end[strspn(end, " ")])
        fail(STATUS_FAILED, "%s %s: expected a whole number, 1 or more", option, text);
    return (struct limit_option){text, count};
}

// Whether it allows stores-only programs.
static bool parse_sandbox(const char *text) {
    if (strcasecmp(text, "full") != 0 && strcasecmp(text, "stores") != 0)
        fail(STATUS_FAILED, "--sandbox %s: expected full or stores", text);
    return strcasecmp(text, "stores") == 0;
}

static struct directory_option parse_directory(const char *text) {
    char *host = must_allocate(strdup(text));
    struct directory_option option = {.text = text, .host = host, .guest = host};
    char *colon = strrchr(host, ':');
    if (colon && strcmp(colon, ":ro") == 0) {
        option.is_read_only = true;
        *colon = '\0';
        colon = strrchr(host, ':');
    }
    // A mistyped ":ro" must not pass for a path, and leave the grant writable.
    bool is_one_path = access(host, F_OK) == 0;
    if (colon && colon[1] == '/') {
        *colon = '\0';
        if (is_one_path && access(host, F_OK) != 0)
            *colon = ':'; // as in "c:/data", where a directory is named "c:"
        else
            option.guest = colon + 1;
    } else if (colon && !is_one_path) {
        fail(STATUS_FAILED, "--dir %s: expected HOST[:GUEST][:ro], where GUEST starts with /",
             text);
    }
    if (host[0] == '\0')
        fail(STATUS_FAILED, "--dir %s: the host directory is missing", text);
    if (access(host, F_OK) != 0)
        fail(STATUS_FAILED, "--dir %s: cannot find %s: %s", text, host, strerror(errno));
    return option;
}

// The entry with the name that `assignment` has, or else the null at the end.
static const char **find_variable(const char **environment, const char *assignment) {
    size_t length = strcspn(assignment, "=");
    while (*environment && strncmp(*environment, assignment, length + 1) != 0)
        environment++;
    return environment;
}

// A later value replaces an earlier one.
static void set_variable(const char **environment, const char *assignment) {
    if (assignment[0] == '=' || !strchr(assignment, '='))
        fail(STATUS_FAILED, "--env %s: expected NAME=VALUE", assignment);
    *find_variable(environment, assignment) = assignment;
}

static const char **with_host_variables(const char **given) {
    struct words all = {0};
    for (char **variable = environ; *variable; variable++)
        if (!*find_variable(given, *variable))
            words_add(&all, *variable);
    words_add_all(&all, given);
    return all.list;
}

static _Noreturn void print_and_exit(const char *text) {
    if (fputs(text, stdout) == EOF || fflush(stdout) != 0)
        fail(STATUS_FAILED, "cannot write to standard output");
    exit(EXIT_SUCCESS);
}

// After --gdb, an option with one dash is gdb's. So is the next word, if that option needs a value.
static bool take_gdb_option(int count, char **arguments, struct options *options) {
    static const char *const with_values[] = {"-ex", "-iex", "-x",   "-ix",
                                              "-d",  "-cd",  "-tty", "-i"};
    const char *option = arguments[optind];
    if (!options->wants_gdb || optind >= count || option[0] != '-' || option[1] == '-')
        return false;
    words_add(&options->for_gdb, arguments[optind++]);
    for (size_t i = 0; i < sizeof with_values / sizeof *with_values; i++)
        if (strcmp(option, with_values[i]) == 0 && optind < count)
            words_add(&options->for_gdb, arguments[optind++]);
    return true;
}

void options_parse(int count, char **arguments, struct options *options) {
    static const struct option known[] = {{"dir", required_argument, NULL, 'd'},
                                          {"listen", required_argument, NULL, 'l'},
                                          {"connect", required_argument, NULL, 'c'},
                                          {"env", required_argument, NULL, 'e'},
                                          {"inherit-env", no_argument, NULL, 'i'},
                                          {"argv0", required_argument, NULL, '0'},
                                          {"memory", required_argument, NULL, 'm'},
                                          {"timeout", required_argument, NULL, 't'},
                                          {"processes", required_argument, NULL, 'P'},
                                          {"threads", required_argument, NULL, 'T'},
                                          {"trace", no_argument, NULL, 'r'},
                                          {"gdb", no_argument, NULL, 'g'},
                                          {"debuggee", no_argument, NULL, 'D'},
                                          {"perf-map", no_argument, NULL, 'p'},
                                          {"slot-zero", no_argument, NULL, 'z'},
                                          {"help", no_argument, NULL, 'h'},
                                          {"version", no_argument, NULL, 'V'},
                                          {"sandbox", required_argument, NULL, 'S'},
                                          {0}};
    *options = (struct options){
        .directories = must_allocate(calloc(count + 1, sizeof *options->directories)),
        .environment = (const char **)must_allocate(calloc(count + 1, sizeof(char *))),
        .processes.value = DEFAULT_PROCESSES,
    };
    const char *name = NULL;
    for (;;) {
        if (take_gdb_option(count, arguments, options))
            continue;
        // "+" stops at the program's name, and ":" leaves the messages to us.
        int index = optind, option = getopt_long(count, arguments, "+:hV", known, NULL);
        if (option == -1)
            break;
        for (int i = index; i < optind && option != 'g'; i++)
            words_add(&options->for_debuggee, arguments[i]);
        switch (option) {
        case 'd':
            options->directories[options->directory_count++] = parse_directory(optarg);
            break;
        case 'l':
            words_add(&options->listen_addresses, optarg);
            break;
        case 'c':
            words_add(&options->connect_addresses, optarg);
            break;
        case 'e':
            set_variable(options->environment, optarg);
            break;
        case 'i':
            options->inherits_environment = true;
            break;
        case '0':
            name = optarg;
            break;
        case 'm':
            options->memory = (struct limit_option){optarg, parse_quantity(optarg, size_units)};
            if (!options->memory.value)
                fail(STATUS_FAILED, "--memory %s: expected a size such as 256M or 1.5G", optarg);
            break;
        case 't':
            options->timeout = (struct limit_option){optarg, parse_quantity(optarg, time_units)};
            if (!options->timeout.value)
                fail(STATUS_FAILED, "--timeout %s: expected a time such as 500ms or 2s", optarg);
            break;
        case 'P':
            options->processes = parse_count("--processes", optarg);
            break;
        case 'T':
            options->threads = parse_count("--threads", optarg);
            break;
        case 'r':
            options->wants_trace = true;
            break;
        case 'g':
            options->wants_gdb = true;
            break;
        case 'S':
            options->allows_stores_only = parse_sandbox(optarg);
            break;
        case 'D':
            options->is_debuggee = options->wants_slot_zero = true;
            break;
        case 'p':
            options->wants_perf_map = true;
            break;
        case 'z':
            options->wants_slot_zero = true;
            break;
        case 'h':
            print_and_exit(help);
        case 'V':
            print_and_exit("lfi-run " LFI_VERSION "\n");
        case ':':
            fail(STATUS_FAILED, "%s needs a value (see lfi-run --help)", arguments[index]);
        default:
            fail(STATUS_FAILED, "unknown option %s (see lfi-run --help)", arguments[index]);
        }
    }
    if (optind >= count)
        fail(STATUS_FAILED, "no program to run (see lfi-run --help)");
    if (options->wants_gdb && options->timeout.text)
        fail(STATUS_FAILED, "--timeout cannot go with --gdb: it would count time at breakpoints");
    if (!options->threads.text) // each process needs one
        options->threads.value = MAX(DEFAULT_THREADS, options->processes.value);
    if (options->inherits_environment)
        options->environment = with_host_variables(options->environment);
    options->program = arguments[optind];
    words_add(&options->arguments, name ? name : options->program);
    words_add_all(&options->arguments, (const char *const *)arguments + optind + 1);
}
