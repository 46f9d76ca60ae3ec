// ARM64 has no runtime calls of its own, and none of the older forms that x86-64 keeps.
#ifndef LFI_ARM64_ARCH_CALLS_H
#define LFI_ARM64_ARCH_CALLS_H

#define ARCH_CALLS(CALL)
#define ARCH_PROGRAM_CALLS(CALL)

#endif
