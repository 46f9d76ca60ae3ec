// What to tell a user whose program was refused something, and then failed.
#ifndef LFI_RUN_HINTS_H
#define LFI_RUN_HINTS_H

#include <lfi.h>

#include "options.h"

// Reports the latest refusal that the user could have prevented, if there is one.
void suggest_grant(const struct options *options, const lfi_sandbox *sandbox,
                   const char *working_directory);

#endif
