// For code that runs in a sandbox, as part of a library that -flfi-library links.
#ifndef LFI_GUEST_H
#define LFI_GUEST_H

#include <stdint.h>

// Declares a function that the host provides: LFI_IMPORT int host_add(int, int);
// The linker knows an import by its visibility, which nothing else gives to an undefined symbol.
// The second attribute is there to make a variable an error.
#ifdef __cplusplus
#define LFI_IMPORT extern "C" __attribute__((__visibility__("protected"), __no_split_stack__))
#else
#define LFI_IMPORT extern __attribute__((__visibility__("protected"), __no_split_stack__))
#endif

// Marks a definition for export, in code that is compiled with -fvisibility=hidden.
#define LFI_EXPORT __attribute__((__visibility__("default")))

#ifdef __cplusplus
extern "C" {
#endif

// A library that keeps random state defines this. Each sandbox that starts from a snapshot calls
// it with fresh random numbers, before any other function.
void lfi_reseed(uint64_t, uint64_t);

#ifdef __cplusplus
}
#endif

#endif
