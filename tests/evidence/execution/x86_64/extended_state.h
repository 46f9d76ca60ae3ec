// The x87, vector and other state that a signal's frame holds, held to the verifier's classes.
#ifndef EXECUTION_X86_64_EXTENDED_STATE_H
#define EXECUTION_X86_64_EXTENDED_STATE_H

#include "../stepper.h"

// What the program's classes cover becomes hostile, and the rest canaries.
void extended_state_start(fpregset_t state);
// Nothing outside the classes has changed since then, and no vector holds a secret.
void extended_state_check(fpregset_t state);

#endif
