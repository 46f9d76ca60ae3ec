// What the host and the guest share. In a trial, the *victim* thread makes a call. At one or two
// chosen *points* of it the victim is held, and the *rival* makes its move.
#ifndef PROTOCOL_H
#define PROTOCOL_H

#include <stdint.h>

// Calls that the host serves in the runtime's place.
enum {
    NEXT_TRIAL = 0x7000, // (name): returns whether there is another
    BEGIN_RACE,          // (kind, first, second, size), by the victim
    END_RACE,            // by the victim: returns whether the rival has been told to move
    RIVAL_IS_READY,
    RIVAL_HAS_MOVED,
};

enum move_kind {
    EXCHANGE_BYTES,    // at two guest addresses, as any thread or process that shares them could
    EXCHANGE_POINTERS, // the same, but never in the middle of a copy, which would tear them
    EXCHANGE_NAMES,    // two paths of the host's
    EXCHANGE_CONTENTS, // of two such files, in place
    RUN_RIVAL,         // a thread of the guest's, which waits for a byte on its standard input
};

// The host listens on both, at the ports in $TCP and $UDP. They differ in one byte, so even a torn
// address is one of them.
enum { GRANTED_ADDRESS = 0x7f000001, FORBIDDEN_ADDRESS = 0x7f000002 };

// Every file that is out of the guest's reach holds this, and has this mode.
#define SECRET "#!/bin/guest escapes\n"
enum { SECRET_MODE = 0751 };

#endif
