// The guest has no C library, and its C code uses only general registers. So ARCH/guest.s alone
// decides which classes of processor state it touches, and thus which transitions it meets.
#ifndef LEAKS_GUEST_H
#define LEAKS_GUEST_H

#define _GNU_SOURCE
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/mman.h>
#include <sys/syscall.h>

#include "../protocol.h"

#define SYS_lfi_yield 0x8000
enum { RW = PROT_READ | PROT_WRITE, ANONYMOUS = MAP_PRIVATE | MAP_ANONYMOUS, KIB = 1024 };
enum { PAGE = 64 * KIB }; // at most

// ARCH/guest.s ------------------------------------------------------------------------------------

// Fills every register with `secret`, sets awkward modes and raises exception flags. Then makes the
// runtime call, or does one of these instead. Then dumps every register, and calls after_ordeal.
enum { BY_BAD_INSTRUCTION = -4, BY_BAD_LOAD, BY_SPINNING };
long ordeal(long number, const long arguments[6]);
void end_of_ordeal(void);
long plain_call(long number, const long arguments[6]);
// The first dumps every register, and goes to on_signal.
void handler(void);
void restorer(void);

// Whether an ordeal leaves the x87 stack full, with an exception pending if the class allows.
extern long is_messy;
extern volatile int spinning;

// main.c ------------------------------------------------------------------------------------------

extern bool is_library;
extern uint64_t last_dump;
// If this is set, it takes over a child that comes out of an ordeal.
extern void (*in_child)(uint64_t dump);
// The secret for a rival, in hexadecimal. Only a rival ever holds the byte itself.
extern const char *rival_secret;
// Whatever the runtime is to fill in.
extern long out[512], more_out[64];

void report(const char *label, uint64_t dump, int kind, long result);
// Reports the last ordeal as that call, which should give `error`, or else succeed.
long report_call(const char *name, long result, int error);

#define LONGS(...) ((long[]){__VA_ARGS__})
#define SIX(a, b, c, d, e, f, ...)                                                                 \
    LONGS((long)(a), (long)(b), (long)(c), (long)(d), (long)(e), (long)(f))
#define ARGUMENTS(...) SIX(__VA_ARGS__ __VA_OPT__(, ) 0, 0, 0, 0, 0, 0, 0)
#define PLAIN(name, ...) plain_call(SYS_##name, ARGUMENTS(__VA_ARGS__))
#define ORDEAL(name, ...) ordeal(SYS_##name, ARGUMENTS(__VA_ARGS__))
#define CALL(name, ...) report_call(#name, ordeal(SYS_##name, ARGUMENTS(__VA_ARGS__)), 0)

// The other files ---------------------------------------------------------------------------------

void use_files(void);
void use_sockets(int port);
void use_the_system(void);
// These are for a program.
void use_signals(void);
void use_processes(void);
void meet_rival(const char *path);
_Noreturn void be_rival(void);
// By the call of that name.
void execute_probe(const char *name);
void set_handler(int number, void (*function)(void), long flags);

#endif
