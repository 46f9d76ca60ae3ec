// A library that does as its host asks.
#include "../../runtime/check.h"

#include <fenv.h>
#include <stdarg.h>

typedef long callback(long);

// Starting

long starts, started_as, greeting;

__attribute__((constructor)) static void start(void) {
    starts++;
    started_as = (long)program_invocation_name;
    greeting = (long)getenv("GREETING");
    if (getenv("ABORT"))
        abort();
    if (getenv("EXIT"))
        exit(3);
    for (volatile bool spins = getenv("SPIN"); spins;)
        continue;
}

__attribute__((destructor)) static void finish(void) {
    write(1, "finished", 8);
}

long reseeds, seeds[2];

void lfi_reseed(uint64_t first, uint64_t second) {
    reseeds++;
    seeds[0] = (long)first;
    seeds[1] = (long)second;
}

long canary(void) {
    extern long __stack_chk_guard;
    return __stack_chk_guard;
}

// Values

long add(long left, long right) {
    return left + right;
}

__attribute__((visibility("hidden"), used)) long hidden(void) {
    return 0;
}

static long negate(long value) {
    return -value;
}

callback *pointer_to_negate(void) {
    return negate;
}

short narrow(signed char small, unsigned short wide, bool flag) {
    return (short)(small - wide + flag);
}

// Of `pairs` longs and doubles, each with a weight of its own.
double weighted_sum(int pairs, ...) {
    va_list list;
    va_start(list, pairs);
    double sum = 0;
    for (int i = 0; i < pairs; i++) {
        sum = 2 * sum + (double)va_arg(list, long);
        sum += va_arg(list, double);
    }
    va_end(list);
    return sum;
}

double quotient(double left, double right) {
    return left / right;
}

// The runtime takes slower paths for any module that has the instructions for this.
void set_rounding(long mode) {
#ifdef SETS_MODES
    fesetround((int)mode);
#endif
    (void)mode;
}

// Memory

enum { LARGEST_PAGE = 65536 };
const long constant = 11;
long initialised = 5, zeroed;
_Alignas(LARGEST_PAGE) char data_pages[4 * LARGEST_PAGE] = {1}, bss_pages[8 * LARGEST_PAGE];

long peek(const volatile long *address) {
    return *address;
}

void poke(volatile long *address, long value) {
    *address = value;
}

void poke_each(char *first, long stride, long count, long value) {
    for (long i = 0; i < count; i++)
        poke((long *)(first + i * stride), value);
}

void *stack_pointer(void) {
    return __builtin_frame_address(0);
}

long next_in_thread(void) {
    static _Thread_local long count = 100;
    return ++count;
}

void set_thread_pointer(void *pointer) {
#ifdef __x86_64__
    syscall(SYS_arch_prctl, 0x1002, pointer); // ARCH_SET_FS
#else
    __asm__ volatile("msr tpidr_el0, %0" : : "r"(pointer));
#endif
}

// It loses counts if two threads are in it at once.
long next(void) {
    static volatile long count;
    long seen = count;
    for (volatile int i = 0; i < 20; i++)
        continue;
    return count = seen + 1;
}

// Calling the host

long resumptions;

long apply(callback *function, long argument) {
    volatile long kept[4] = {argument, ~argument, argument, ~argument};
    long result = function(argument);
    resumptions++;
    CHECK(kept[0] == argument && kept[1] == ~argument && kept[2] == argument &&
          kept[3] == ~argument);
    return result + 1;
}

void apply_forever(callback *function) {
    for (;;)
        function(0);
}

// Each of the next three first calls `announce`, unless it is null.
void spin(callback *announce) {
    if (announce)
        announce(0);
    for (volatile bool spins = true; spins;)
        continue;
}

void block(callback *announce) {
    if (announce)
        announce(0);
    pause();
}

// Computes in a rounding mode of its own until `is_enough`. Counts what appears under its stack.
long watch_stack(callback *announce, callback *is_enough) {
    if (announce)
        announce(0);
    volatile long *below = (long *)__builtin_frame_address(0) - 128;
    for (int i = 0; i < 4096; i++)
        below[-i] = 0;
    set_rounding(FE_TOWARDZERO);
    while (!is_enough(0))
        for (volatile int i = 0; i < 100000; i++)
            continue;
    long changed = 0;
    for (int i = 0; i < 4096; i++)
        changed += below[-i] != 0;
    return changed;
}

// The outside

long system_call(long number, long a, long b, long c, long d, long e, long f) {
    long result = syscall(number, a, b, c, d, e, f);
    return result == -1 ? -errno : result;
}

long print(const char *text) {
    return printf("<%s>", text);
}

void quit(long status) {
    exit((int)status);
}

// The main function of tests/runtime/guests/traps.c.
int trap_by_arguments(int count, char **arguments);

long trap(char *kind) {
    return trap_by_arguments(2, (char *[]){"", kind});
}

long announce_and_trap(callback *announce, char *kind) {
    if (announce)
        announce(0);
    return trap(kind);
}
