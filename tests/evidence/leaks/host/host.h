// The host plants secrets, runs guests, and judges their slots. It is a list of cases.
#ifndef LEAKS_HOST_H
#define LEAKS_HOST_H

#include "../../../runtime/cases.h"
#include "../../../runtime/hosts/host.h"
#include "../protocol.h"

// secrets.c ---------------------------------------------------------------------------------------

// Each is one byte, repeated. They change from round to round.
extern uint8_t host_secret[64], rival_secret;
// The classes of processor state that the probe touches.
extern long probe_state;

// Chooses the secrets, and puts the host's in the environment and, from now on, in the heap.
void plant_secrets(void);
void plant_on_stack(void);

// ARCH/secrets.s ----------------------------------------------------------------------------------

// Fills all that a C function may change.
void plant_in_registers(void);
// Calls the function with the secret in every register but its arguments'.
lfi_outcome call_with_secrets(void *function, const uint64_t arguments[6]);

// ARCH/modes.c ------------------------------------------------------------------------------------

// Each has a rounding mode of its own. The last is as the first, and on x86-64 also unmasks x87
// division by zero.
enum host_modes { WITH_OVERFLOW_FLAG, WITHOUT_FLAGS, WITH_X87_TRAP };
void use_modes(enum host_modes modes);
// The same, and remembers them.
void set_host_modes(enum host_modes modes);
// The host must find just what it set, unless `may_raise` lets the guest add exception flags.
void check_host_modes(bool may_raise);
void check_default_modes(void);
void check_modes_in_handler(void);
// Whether docs/security.md says that a library of these classes may raise the caller's flags.
bool may_raise_flags(long state);

// Names what a dump shows of the host's flags or of a rival's modes, or else is NULL.
const char *find_foreign_modes(const void *bytes);
// Of registers that an ordeal fills, how many bytes a dump must show. And the size of a dump.
size_t spoilt_bytes(void);
extern const size_t dump_size;
uintptr_t interrupted_address(const void *context);

// judge.c -----------------------------------------------------------------------------------------

// Prints what the slot holds that may not be its own.
void judge(const struct report *report, const char *where);
// The next judgement is of all the slot's data, and not only of what has changed.
void forget_slot(void);
void print_counts(void);

// guests.c ----------------------------------------------------------------------------------------

extern lfi_engine *engine;
extern struct report last_report;
// Goes before the labels of the next reports.
void set_situation(const char *first, const char *second);
extern atomic_long host_checks;

void begin_case(void);
// Also checks that the verifier finds just those classes.
lfi_module *load_guest(const char *path, long state);
// Gives the sandbox its streams.
lfi_sandbox *connected(lfi_sandbox *sandbox);
lfi_sandbox *new_guest(lfi_module *module);
// Grants what a guest needs to make every call, and returns its port.
int grant_all(lfi_sandbox *sandbox);
// Runs a program, or starts a library.
lfi_error *start_guest(lfi_sandbox *sandbox, const char *role, int argument);

// Until stop_watching, this happens once the guest that last reported is spinning.
enum stimulus { HOST_SIGNAL, CLAIMED_HOST_SIGNAL, GUEST_SIGNAL, INTERRUPT };
void watch_for_spinning(lfi_sandbox *sandbox, enum stimulus wanted);
void stop_watching(void);
// Once it has been stopped. Some guest of its module must have reported.
bool is_spinning(lfi_sandbox *sandbox);

#endif
