// Running an ARM64 program on another host.
#ifndef LFI_RUN_EMULATOR_H
#define LFI_RUN_EMULATOR_H

#include "options.h"

// If the program is for ARM64 and this lfi-run is not, does not return: the ARM64 lfi-run takes
// over the process, under QEMU, with the same `arguments`.
void emulate_if_foreign(const struct options *options, const char *const *arguments);

#endif
