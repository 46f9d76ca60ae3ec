// Each way of picking code by the processor's features, with what it picked.
#include <stdio.h>
#include <sys/auxv.h>

#ifdef __x86_64__
#include <cpuid.h>

static int has_extension(void) {
    unsigned eax, ebx, ecx, edx;
    __cpuid(1, eax, ebx, ecx, edx);
    if (!(ecx & bit_OSXSAVE))
        return 0;
    __asm__(".byte 0x0f, 0x01, 0xd0" : "=a"(eax), "=d"(edx) : "c"(0));
    unsigned saves_vectors = (eax & 6) == 6;
    __cpuid_count(7, 0, eax, ebx, ecx, edx);
    return saves_vectors && (ebx & bit_AVX2);
}
#define CLONES __attribute__((target_clones("avx2", "default")))
#define RESOLVER_PARAMETERS void
#define RESOLVER_SEES_EXTENSION (__builtin_cpu_init(), __builtin_cpu_supports("avx2"))
#else
#include <asm/hwcap.h>

static int has_extension(void) {
    unsigned long instructions, processor, model;
    if (!(getauxval(AT_HWCAP) & HWCAP_CPUID))
        return 0;
    __asm__("mrs %0, ID_AA64ISAR0_EL1" : "=r"(instructions));
    __asm__("mrs %0, S3_0_C0_C4_0" : "=r"(processor));
    __asm__("mrs %0, midr_el1" : "=r"(model));
    unsigned long crc32 = instructions >> 16 & 15, sve = processor >> 32 & 15;
    return crc32 && !sve && model;
}
#ifdef __clang__
#define CLONES __attribute__((target_clones("dotprod", "default")))
#else
#define CLONES
#endif
#define RESOLVER_PARAMETERS unsigned long capabilities
#define RESOLVER_SEES_EXTENSION (capabilities & HWCAP_CRC32)
#endif

static double fast(int a, double b) {
    return a + b;
}

static double plain(int a, double b) {
    return -(a + b);
}

__attribute__((used)) static double (*resolve(RESOLVER_PARAMETERS))(int, double) {
    return RESOLVER_SEES_EXTENSION ? fast : plain;
}

double picked(int a, double b) __attribute__((ifunc("resolve")));

static double (*volatile pointer)(int, double) = picked;
static double early;

__attribute__((constructor(101))) static void start(void) {
    early = picked(1, 0.5);
}

CLONES int cloned(int a);
CLONES int cloned(int a) {
    return a * 3;
}

int main(void) {
    printf("%d %g %g %g %d\n", has_extension(), early, picked(2, 0.5), pointer(3, 0.5), cloned(4));
}
