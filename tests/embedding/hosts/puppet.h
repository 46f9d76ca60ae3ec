// The exports of ARCH/puppet.s. Each call first dumps its registers to `at_entry`.
//
//   nothing()                    returns
//   spoil(how)                   loads its registers from `wanted`, and makes its modes awkward
//   on_stack(pointer, number)    makes that runtime call with that stack pointer
//   resume_at(address)           calls `host`, and asks it to return there
//   malloc()                     returns the word `block`
//   decoy                        traps
//   state                        is its classes of processor state
//
// It imports `host`, and has one callback stub.
#ifndef PUPPET_H
#define PUPPET_H

#include "cases.h"

// How `spoil` goes on. After the host function it dumps its registers to `after_host`.
enum { CALLS_HOST = 1, THEN_TRAPS = 2, THEN_SPINS = 4, WITHOUT_STACK = 8 };
enum { RETURN_CALL = 0x10000, FIRST_HOST_CALL = 0x20000 };

// ARCH/dirty.s and ARCH/state.c provide the rest.

// The same as lfi.h's, with the host's values in every other register.
__typeof__(lfi_sandbox_call_short) dirty_call_short;
__typeof__(lfi_sandbox_call_any) dirty_call_any;
// Those set this if a register that C keeps has changed.
extern bool has_lost_a_register;
// Calls the host function `data`, and then leaves the host's values in every register.
lfi_host_function then_dirties_registers;

// On x86-64, the host uses %gs for something else.
void set_host_segment(const void *base);

// Gives the host modes of its own, and checks that it has them, with its
// arithmetic in order.
void set_host_modes(void);
void check_host_modes(void);

// `own` says whether the sandbox has loaded its `wanted` since it was last reset.
void check_entry(lfi_sandbox *sandbox, lfi_function function, long argument, bool own);
void check_after_host(lfi_sandbox *sandbox, long result);

#endif
