// What the host and guest.c share.
#ifndef PROTOCOL_H
#define PROTOCOL_H

#include <stdbool.h>
#include <stdint.h>

#define INTERRUPTIONS(X)                                                                           \
    X(HOST_SIGNAL)      /* with a handler of the host's */                                         \
    X(PASSED_ON_SIGNAL) /* the same, but one that the runtime takes first */                       \
    X(GUEST_SIGNAL)     /* whose handler returns */                                                \
    X(RELAYED_SIGNAL)   /* the same, sent by a handler of the host's */                            \
    X(TAMPERED_FRAME)   /* the handler changes all that the runtime must ignore */                 \
    X(FORGED_FRAME)     /* it aims every register at the host, and resumes where it was struck */  \
    X(SMASHED_STACK)    /* another thread overwrites the return addresses */                       \
    X(KILL)                                                                                        \
    X(TIMEOUT)                                                                                     \
    X(INTERRUPT)

#define AS_ENUMERATOR(kind) kind,
enum interruption { INTERRUPTIONS(AS_ENUMERATOR) KIND_COUNT };

// Calls that the runtime does not serve. The first is given the notice board, and 0 or the number
// of a later call, as which returns the window is to open.
enum { OPEN_WINDOW = 0x7000, CLOSE_WINDOW };

struct notice_board {
    // From the host.
    enum interruption kind;
    bool was_struck; // by something that the guest must not outrun
    uint64_t forged_pc, forged_value;
    // From the guest.
    uint64_t decoy;
    int signals_handled;
    bool has_forged;
    bool has_outrun;
};

#endif
