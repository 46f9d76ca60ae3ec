// Runs a program one instruction at a time, and holds each step to the invariants.
#ifndef EXECUTION_STEPPER_H
#define EXECUTION_STEPPER_H

#include "arena.h"
#include "verified.h"

#include <signal.h>

// How an instruction has ended.
enum ending { COMPLETED = 1, UNDEFINED = 2, FAULTED = 4 };

extern struct run {
    struct program program;
    struct lfi_host host;
    struct verified verified;
    uint64_t first_stack_pointer;
    uint32_t offset;                  // of the instruction being stepped
    uint8_t endings[ARM64_PAGE_SIZE]; // for each offset, the set of those that it has had
} run;

extern struct figures {
    uint64_t starts, steps, completed, faults, branches, runtime_calls;
    uint64_t steps_with_stack_outside, furthest_fault; // outside the slot
    uint64_t stores_only_programs, starts_with_secret, free_faults;
} figures;

void stepper_set_up(void);
// Places the program in `run` and has it verified, with random choices for all else.
void stepper_load(void);
// Starts from each valid target in turn. Returns NULL, or what went wrong.
const char *stepper_run(void);
// Ends the run with this complaint, unless the invariant holds.
void require(bool holds, const char *complaint);
// The same if a register's word is a secret, unless the program is one that may read it.
void check_secrecy(uint64_t word, const char *complaint);

// What an architecture provides -------------------------------------------------------------------

// An escape that the checks must see. It takes the place of an accepted twin of its length.
struct control {
    const char *complaint;
    uint32_t size;
    const char *twin, *escape;
};
extern const struct control controls[];
extern const uint32_t control_count;

extern const uint32_t native_machine;
extern const size_t thread_block_size;

struct step {
    enum ending ending;
    uint64_t pc, stack_pointer;
    bool has_branched;
    bool is_runtime_call; // the instruction is the ABI's form for reading ENTRY
};

// Makes all state hostile but what the invariants promise at `run.offset`, and the stack pointer,
// which is `run.first_stack_pointer`.
void machine_start(ucontext_t *context);
// Sets things so that the handler's return runs one instruction. False if that would never end.
bool machine_prepare_step(ucontext_t *context);
// Undoes that, and checks the architecture's own invariants.
struct step machine_finish_step(const siginfo_t *signal, ucontext_t *context);
// Whether the last step may lead to this offset in the text's pages.
bool machine_may_reach(uint32_t offset);
void machine_print_registers(void);

#endif
