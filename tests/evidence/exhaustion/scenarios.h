// A scenario is what a host does. Any step may fail for want of something, which ends it.
#ifndef SCENARIOS_H
#define SCENARIOS_H

#include "../../embedding/hosts/cases.h"
#include "../calls/audit/audit.h"

// What a scenario makes, besides the `engine` and the library `module` of cases.h. The trial checks
// and frees whatever it leaves.
extern lfi_module *program;
extern lfi_sandbox *sandboxes[3];
extern lfi_snapshot *snapshot;
// Made by another thread, before anything ran out. A scenario may free the second.
extern lfi_sandbox *bystanders[2];
// Whether the kernel is refusing too, so that not even the test can count on anything.
extern bool is_limit_real;

// Frees the error. Returns whether it is of the kind `expected`, which is 0 for none. The only
// other kind that it may have is LFI_ERROR_HOST.
bool has_outcome(lfi_error *error, lfi_error_kind expected, int line);
#define EXPECT(call, kind)                                                                         \
    do {                                                                                           \
        if (!has_outcome(call, kind, __LINE__))                                                    \
            return false;                                                                          \
    } while (0)
#define NEED(call) EXPECT(call, 0)

// Runs it under every shortage. It returns whether it got to its end. Unless `starts_bare`, the
// engine, the modules and the bystanders are there already.
void exhaust(bool (*scenario)(void), bool starts_bare);
#define DEFINE_SCENARIO(name, starts_bare)                                                         \
    static bool play_##name(void);                                                                 \
    CASE(name) {                                                                                   \
        exhaust(play_##name, starts_bare);                                                         \
    }                                                                                              \
    static bool play_##name(void)
#define SCENARIO(name) DEFINE_SCENARIO(name, false)

#endif
