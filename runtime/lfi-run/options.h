#ifndef LFI_RUN_OPTIONS_H
#define LFI_RUN_OPTIONS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "words.h"

struct directory_option {
    const char *text; // as it was typed
    char *host;
    const char *guest; // the same pointer as `host`, unless the user gave one
    bool is_read_only;
};

struct limit_option {
    const char *text; // as it was typed, or NULL if it was not
    uint64_t value;
};

struct options {
    struct directory_option *directories;
    size_t directory_count;
    const char **environment; // ends with NULL
    bool inherits_environment;
    struct words listen_addresses;
    struct words connect_addresses;
    struct limit_option memory;  // in bytes
    struct limit_option timeout; // in nanoseconds
    struct limit_option processes;
    struct limit_option threads;
    bool allows_stores_only;
    bool wants_trace;
    bool wants_gdb;
    struct words for_gdb;      // gdb's own options
    struct words for_debuggee; // all the others, as they were typed
    bool is_debuggee;          // --debuggee, which only --gdb passes
    bool wants_slot_zero;
    bool wants_perf_map;
    const char *program;
    struct words arguments; // the guest's, from its name on
};

// Exits on a bad command line, and after --help or --version.
void options_parse(int count, char **arguments, struct options *options);

#endif
