// For guests that are built with ARCH/machine.S.
#ifndef REGISTERS_H
#define REGISTERS_H

#include "helpers.h"

#include <ucontext.h>

#ifdef __x86_64__
#include "../x86_64/machine.h"
#else
#include "../arm64/machine.h"
#endif

// Each loads every register from `before`, does one thing, and stores them in `after`, which must
// start as zeros. Only a handler can move spin_with() and fault_with() on.
void make_call(const Registers *before, Registers *after);
void spin_with(const Registers *before, Registers *after);
void fault_with(const Registers *before, Registers *after);
void call_often(const Registers *before, Registers *after, long rounds); // to getpid
void churn(const Registers *before, Registers *after, long rounds);
extern const char spinning[], after_spinning[], faulting[], after_faulting[], calling[],
    after_calling[];

static inline Registers random_registers(uint64_t seed) {
    Registers registers;
    for (size_t i = 0; i < sizeof registers; i += 8)
        memcpy((char *)&registers + i, &(uint64_t){next_random(&seed)}, 8);
    make_loadable(&registers);
    return registers;
}

static inline void check_same_registers(const Registers *actual, const Registers *expected) {
    for (size_t i = 0; i < sizeof *actual; i++) {
        if (((const char *)actual)[i] != ((const char *)expected)[i]) {
            fprintf(stderr, "the registers differ at byte %zu\n", i);
            _exit(1);
        }
    }
}

// After make_call. Returns the call's result.
static inline long check_kept_by_call(Registers *before, const Registers *after) {
    EACH(clobber, call_clobbers)
        before->general[*clobber] = after->general[*clobber];
    before->general[CALL_RESULT] = after->general[CALL_RESULT];
    check_same_registers(after, before);
    return (long)after->general[CALL_RESULT];
}

// Makes a call with random values in all other registers, and checks that it keeps them.
static inline long call_and_compare(uint64_t seed, long number, const long *arguments) {
    Registers before = random_registers(seed), after = {0};
    before.general[CALL_NUMBER] = number;
    for (int i = 0; i < 6; i++)
        before.general[call_arguments[i]] = arguments[i];
    make_call(&before, &after);
    return check_kept_by_call(&before, &after);
}

#define CAREFUL_CALL(seed, name, ...) call_and_compare(seed, SYS_##name, (long[6]){__VA_ARGS__})

// The slot that the caller runs in: return addresses carry it.
__attribute__((noinline, unused)) static uint64_t own_base(void) {
    uint64_t address = (uint64_t)__builtin_return_address(0);
    __asm__ volatile("" : "+r"(address));
    return address >> 32 << 32;
}

#endif
