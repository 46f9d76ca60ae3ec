// What the host and its guests say to each other.
#ifndef LEAKS_PROTOCOL_H
#define LEAKS_PROTOCOL_H

#include <stdint.h>

// A guest writes this to its output, and then waits for a byte of input while the host judges it.
struct report {
    uint64_t dump;           // of its registers. This address has the slot's base.
    uint64_t inherited_base; // of the slot where it started, before any fork or snapshot
    uint64_t label;          // the address of a string
    uint64_t spinning;       // the address of a word: see SPINNING
    int64_t result;
    enum { AN_EVENT, A_CALL, A_FAILED_CALL } kind; // a call's label is its name
    int padding;
};

// A guest sets the word to the first, and spins until it is zero.
enum { SPINNING = 1, SIGNAL_SENT };

// A library's first argument. Each begins with a report, unless the second is a secret to hold.
enum command {
    RETURN,
    CALL_HOST,
    CALL_LINUX,
    TRAP,
    SPIN,
    EXIT,
    SOIL,       // fills its memory with its secret
    EVERY_CALL, // the second argument is a port
    CONFESS,    // reports with the secret in its registers
};

// Rounding modes, as x86-64 numbers them. A guest that holds a secret is a "rival".
enum { RIVAL_ROUNDING = 1, HOST_ROUNDING, PROBE_ROUNDING };

// tests/embedding/layout.ld puts the text and its map below this.
enum { TEXT_ADDRESS = 0x200000, DATA_ADDRESS = 0x220000 };

#endif
