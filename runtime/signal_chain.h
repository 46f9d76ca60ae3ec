// Stands between the host and sigaction, for three ends.
//
// Every handler gets SA_ONSTACK. Without it the kernel would put the handler's frame on a running
// guest's stack, where the guest could read the host's addresses.
//
// On ARM64 every handler runs behind a wrapper, or it would inherit a guest's rounding mode and
// floating-point traps.
//
// The runtime claims a few signals. For those, what the host installs is only recorded, and the
// runtime's handler passes on what is not its own.
#ifndef LFI_SIGNAL_CHAIN_H
#define LFI_SIGNAL_CHAIN_H

#include <signal.h>
#include <stdbool.h>

// Unlike pthread_sigmask, this can block the runtime's signals and the C library's.
int real_sigmask(int how, const sigset_t *set, sigset_t *previous);

// Whether the rest of the process calls our sigaction. It does not if liblfi came by dlopen.
bool signal_chain_is_in_effect(void);

// Moves to the alternate stack any handler that was installed behind our back.
void signal_chain_adopt_handlers(void);

bool signal_chain_claim(int number, const struct sigaction *action);

// Does, from the runtime's handler, what the host's own action for the signal would have done.
void signal_chain_pass_on(int number, siginfo_t *info, void *context);

#endif
