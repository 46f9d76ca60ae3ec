// For code that runs in a sandbox. lfi_yield is for programs, and the rest for libraries that
// -flfi-library links.
#ifndef LFI_GUEST_H
#define LFI_GUEST_H

#include <errno.h>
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

// Hands this core straight to the thread or process `id`. The caller stays ready to run. Returns 0,
// or -1 with errno: EAGAIN if `id` was blocked or on another core, or ESRCH if there is none.
static __inline__ int lfi_yield(int id) {
    const long call = 0x8000;
#ifdef __aarch64__
    register long number __asm__("x8") = call, result __asm__("x0") = id;
    __asm__ __volatile__("svc #0" : "+r"(result) : "r"(number) : "memory");
#else
    long result = call, argument = id;
    __asm__ __volatile__("syscall" : "+a"(result) : "D"(argument) : "rcx", "r11", "memory");
#endif
    if (__builtin_expect(result == 0, 1))
        return 0;
    errno = (int)-result;
    return -1;
}

#ifdef __cplusplus
}
#endif

#endif
