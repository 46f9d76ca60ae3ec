// Tells FLAC that the processor has what <emmintrin.h> offers: SSE and SSE2 in %edx, and SSE3,
// SSSE3 and SSE4.1 in %ecx.
#define __cpuid(leaf, eax, ebx, ecx, edx)                                                          \
    ((eax) = 1, (ebx) = 0, (ecx) = 1 | 1 << 9 | 1 << 19, (edx) = 1 << 25 | 1 << 26)
#define __cpuid_count(leaf, subleaf, ...) __cpuid(leaf, __VA_ARGS__)

// Its xgetbv would run only with AVX, but must compile.
#define __asm__
#define volatile(...)
