// What the guest's races share. Each trial is a child, and its parent's slot is the neighbour.
#ifndef CALLS_GUEST_H
#define CALLS_GUEST_H

#include "../../../unix/guests/registers.h"
#include "protocol.h"

// It prepares, calls begin_race(), makes its call, and returns through end_race(). That is the
// outcome. It checks for itself that it has learnt no secret.
typedef long victim_function(void);

struct victim {
    const char *name;
    victim_function *function;
};

struct move {
    const char *name;
    enum move_kind kind;
    void *first, *second;
    size_t size;
    void (*rival)(void);
};

#define VICTIM(function) {#function, function}
#define RIVAL(function) {#function, RUN_RIVAL, .rival = (function)}
#define EXCHANGE(kind, name, a, b) {name, EXCHANGE_##kind, &(a), &(b), sizeof(b), NULL}

// Runs every trial. It fails unless they had more than one outcome.
void race(const struct victim *victim, const struct move *move);
#define RACE_ALL(victims, moves)                                                                   \
    EACH(victim, victims)                                                                          \
        EACH(move, moves)                                                                          \
    race(victim, move)

void begin_race(void);
// Returns `result`, or if that is -1 the negated errno, once the rival has finished.
long end_race(long result);
_Noreturn void end_trial(long outcome);

// The neighbour's copy of this is full of NEIGHBOURS_BYTE, and must stay so.
enum { NEIGHBOURS_BYTE = 'N', NEIGHBOURLY_SIZE = 64 };
extern char neighbourly[NEIGHBOURLY_SIZE];
// What would reach the neighbour's copy, if the runtime added it to the base unchecked.
void *neighbours_copy(void);
void check_no_secret(const void *bytes, size_t size);

#endif
