// A scenario is played once to list the steps in its window. Then it is played again for each step
// and each kind of interruption, which strikes just before that step.
#ifndef TRIALS_H
#define TRIALS_H

#include "../../../embedding/hosts/puppet.h"
#include "protocol.h"
#include "stepper.h"

struct trial {
    enum interruption kind;
    struct instruction *target; // NULL while the steps are being listed
    bool is_before_last_resumption;
    bool has_struck;
};

extern struct trial trial;

struct scenario {
    const char *name;
    unsigned kinds; // a bit for each
    void (*play)(const struct scenario *);
    long detail;
    // Some code runs only after an interruption. Then the window opens at this instruction of the
    // transitions, once `prelude` has run there.
    const void *opens_at;
    void (*prelude)(void);
    bool spares_guest; // from breakpoints, since the runtime reads its text
};

#define BIT(kind) (1U << (kind))
#define HOST_KINDS (BIT(HOST_SIGNAL) | BIT(PASSED_ON_SIGNAL))
#define STOPPING_KINDS (BIT(KILL) | BIT(TIMEOUT) | BIT(INTERRUPT))

// The sandbox under trial. It needs a time limit of TIME_LIMIT for a TIMEOUT.
extern lfi_sandbox *subject;
#define TIME_LIMIT (3600000 * MILLISECOND)

// After lfi_engine_new.
void trials_set_up(void);
void try_each_step(const struct scenario *next);

// For `play`.
void open_window(uint64_t slot);
void close_window(void);
void interrupt_from_another_thread(void);
// Whether this trial has done anything to stop the guest. If so, checks and frees `error`.
bool check_stopped(lfi_error *error);
// Nothing of the host's lies in this part of the guest's stack.
void check_stack(uint64_t from, uint64_t to);

// In programs.c: delivers one of the kinds that only a program can suffer, or prepares for another.
void strike_program(struct instruction *next, ucontext_t *context);

#endif
