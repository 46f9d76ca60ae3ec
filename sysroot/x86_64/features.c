// Finds out what the string functions may use. Until then they use what every processor has.
#include <cpuid.h>
#include <sys/auxv.h>

#include "processor.h"

unsigned char __lfi_features;

#ifdef GUARDED
// The runtime says, so that a host can deny `cpuid`.
static unsigned find_features(void) {
    enum { AT_LFI_FEATURES = 0x8000 };
    return getauxval(AT_LFI_FEATURES);
}
#else
static unsigned find_features(void) {
    enum { SSE_AND_AVX_STATE = 6, ERMS = 1 << 9 };
    unsigned eax = 0, ebx = 0, ecx = 0, edx = 0;
    __cpuid(1, eax, ebx, ecx, edx);
    if (!(ecx & bit_OSXSAVE) || !(ecx & bit_AVX))
        return 0;
    __asm__ volatile("xgetbv" : "=a"(eax), "=d"(edx) : "c"(0));
    if ((eax & SSE_AND_AVX_STATE) != SSE_AND_AVX_STATE)
        return 0;
    // A processor with XSAVE describes it in leaf 13, so it has leaf 7.
    __cpuid_count(7, 0, eax, ebx, ecx, edx);
    return (ebx & bit_AVX2 ? FEATURE_AVX2 : 0) | (ebx & ERMS ? FEATURE_FAST_STRINGS : 0);
}
#endif

__attribute__((constructor(0))) static void set_features(void) {
    __lfi_features = find_features();
}
