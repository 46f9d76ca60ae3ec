// Where the host's secret goes. The linker sends liblfi's calls here, by --wrap.
#include "host.h"

#include <malloc.h>
#include <sys/auxv.h>

enum { SECRETS_OF_A_KIND = 62, FIRST_HOST_SECRET = 0x81, FIRST_RIVAL_SECRET = 0xc1 };
enum { STACK_TO_FILL = 64 * 1024, MOST_TO_FILL = 256 * 1024 };

uint8_t host_secret[64], rival_secret;
long probe_state;

void plant_secrets(void) {
    long choice = setting("SEED", 0) * 7 + setting("ROUND", 0);
    memset(host_secret, (int)(FIRST_HOST_SECRET + choice % SECRETS_OF_A_KIND), sizeof host_secret);
    rival_secret = FIRST_RIVAL_SECRET + choice % SECRETS_OF_A_KIND;
    probe_state = setting("STATE", 0);
    SUCCEEDS(setenv("SECRET", strndup((char *)host_secret, sizeof host_secret), true));
}

__attribute__((noinline)) void plant_on_stack(void) {
    char bytes[STACK_TO_FILL];
    __asm__ volatile("" : : "r"(memset(bytes, *host_secret, sizeof bytes)) : "memory");
}

// Whatever a call's handler leaves uninitialised is then the secret. leaks.sh lists the handlers.
#define PLANT_BEFORE(name)                                                                         \
    long __real_call_##name(void *task, const void *arguments);                                    \
    long __wrap_call_##name(void *task, const void *arguments) {                                   \
        plant_on_stack();                                                                          \
        return __real_call_##name(task, arguments);                                                \
    }
#ifdef HANDLERS
HANDLERS
#endif

// A block holds the secret both before liblfi fills it in, and after liblfi frees it.
static void *planted(void *block, size_t from) {
    size_t size = block ? malloc_usable_size(block) : 0;
    if (size > MOST_TO_FILL)
        size = MOST_TO_FILL;
    if (size > from)
        memset((char *)block + from, *host_secret, size - from);
    return block;
}

__typeof__(malloc) __real_malloc;
__typeof__(aligned_alloc) __real_aligned_alloc;
__typeof__(realloc) __real_realloc;
__typeof__(free) __real_free;
__typeof__(getauxval) __real_getauxval;

void *__wrap_malloc(size_t size) {
    return planted(__real_malloc(size), 0);
}

void *__wrap_aligned_alloc(size_t alignment, size_t size) {
    return planted(__real_aligned_alloc(alignment, size), 0);
}

void *__wrap_realloc(void *block, size_t size) {
    size_t kept = malloc_usable_size(block);
    return planted(__real_realloc(block, size), kept);
}

void __wrap_free(void *block) {
    __real_free(planted(block, 0));
}

// On x86-64, $HWCAP2 decides whether liblfi takes the processor to have FSGSBASE.
unsigned long __wrap_getauxval(unsigned long entry) {
    unsigned long value = __real_getauxval(entry);
    return entry == AT_HWCAP2 ? (unsigned long)setting("HWCAP2", (long)value) : value;
}
