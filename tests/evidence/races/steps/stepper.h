// Stops this thread at chosen instructions, of the transitions or of a guest, with breakpoints.
// Unlike ptrace or a trap flag, those work alike on both architectures and under QEMU.
#ifndef STEPPER_H
#define STEPPER_H

#include "../harness.h"

#ifdef __x86_64__
#include "x86_64/processor.h"
#else
#include "arm64/processor.h"
#endif

struct instruction {
    struct code *code;
    uint32_t offset;
    uint8_t first_byte;
    char *text;
    bool is_planted;
    breakpoint displaced;
    unsigned visits;
    unsigned suffered; // a bit for each kind of interruption
};

struct code {
    uint8_t *base;
    struct instruction *list;
    size_t count;
    uintptr_t writable_page; // the last that was made so
};

extern struct code transitions, guest_code;

// Reads the listings that steps.sh made. It must follow lfi_engine_new, to take SIGTRAP from it.
void stepper_set_up(void);
// Before any breakpoint in a guest, and again if its text may have been mapped anew.
void find_guest_at(uint64_t base);
struct instruction *instruction_at(uintptr_t address);
uintptr_t address_of_instruction(const struct instruction *instruction);

// It runs just before `next`, with every signal blocked. So a signal that it sends is delivered
// with exactly this context.
typedef void stop_action(struct instruction *next, ucontext_t *context);

// Each replaces what the last asked for. The first stops once. The next two stop at each of many
// instructions, up to `visits` times.
void stop_at(struct instruction *instruction, stop_action *action);
void step_through(bool in_guest_too, unsigned visits, stop_action *action);
void step_around(struct instruction *middle, unsigned visits, stop_action *action);
void run_freely(void);

#endif
