// A guest that makes runtime calls at random. Each call's arguments are first made to fit what the
// guest has, so that the call goes deep, and then some are spoilt.
//
// All state is global, and threads race for it. Nothing uses the thread pointer, which is fuzzed.
#ifndef FUZZ_H
#define FUZZ_H

#include "../../../runtime/cases.h"
#include "../arena.h"

#include <sys/resource.h>
#include <sys/uio.h>

// The C library makes these names macros.
#undef pread64
#undef pwrite64
#undef prlimit64
#define SYS_lfi_yield 0x8000
#define PLAYGROUND (ARENA + MIB)

// Choices -----------------------------------------------------------------------------------------

long below(long limit);
#define ONE_IN(count) (below(count) == 0)
#define LIST(...) (const long[]){__VA_ARGS__}, sizeof((long[]){__VA_ARGS__}) / sizeof(long)
long one_of(const long *values, size_t count);
long some_of(const long *flags, size_t count);
#define ONE_OF(...) one_of(LIST(__VA_ARGS__))
#define SOME_OF(...) some_of(LIST(__VA_ARGS__))
#define MAYBE(value) (ONE_IN(2) ? (long)(value) : 0)

// The run ends with the first process, so that one takes fewer risks.
extern bool is_first, is_library;
bool dares(long one_in);

// Arguments ---------------------------------------------------------------------------------------

long hostile(long value);
// One in a few has a word spoilt, and one in a few ends at, or runs over, the end of its pages.
long place(const void *bytes, size_t size);
#define PLACE(type, ...) place(&(type){__VA_ARGS__}, sizeof(type))
long room(size_t size);
#define ROOM(type) room(sizeof(type))
long length(void);
long offset(void);
long vectors(long *count);
long text(const char *string);
long path(void);
long signal_number(void);
long signal_set(void);
long process(void);
long clock_id(void);
struct timespec short_time(void);
long timeout(void);

enum kind {
    ANY,
    REGULAR,
    DIRECTORY,
    PIPE,
    PAIR,
    TCP,
    UDP,
    LISTENER,
    EPOLL,
    TIMER,
    COUNTER,
    STREAM
};
// A live one, which is opened if need be. Now and then it is of another kind, or closed.
long descriptor(enum kind kind);
// Notes what a call gave.
long opened(enum kind kind, long result);
// The same for two, which it wrote at `ends`.
void opened_pair(enum kind kind, long result, long ends);
long open_socket(enum kind kind);
long open_file(enum kind kind);

// Calls -------------------------------------------------------------------------------------------

// Inline, since a child may return from it on another stack.
__attribute__((always_inline)) static inline long raw_call(long number, const long with[6]) {
#ifdef __x86_64__
    register long r10 __asm__("r10") = with[3], r8 __asm__("r8") = with[4],
                      r9 __asm__("r9") = with[5];
    __asm__ volatile("syscall"
                     : "+a"(number)
                     : "D"(with[0]), "S"(with[1]), "d"(with[2]), "r"(r10), "r"(r8), "r"(r9)
                     : "rcx", "r11", "memory");
    return number;
#else
    register long x8 __asm__("x8") = number, x0 __asm__("x0") = with[0], x1 __asm__("x1") = with[1],
                     x2 __asm__("x2") = with[2], x3 __asm__("x3") = with[3],
                     x4 __asm__("x4") = with[4], x5 __asm__("x5") = with[5];
    __asm__ volatile("svc #0"
                     : "+r"(x0)
                     : "r"(x8), "r"(x1), "r"(x2), "r"(x3), "r"(x4), "r"(x5)
                     : "memory");
    return x0;
#endif
}
#define PLAIN(name, ...) raw_call(SYS_##name, (const long[6]){__VA_ARGS__})

// Now and then spoils one of the first `count` arguments, but never the one at index `kept`.
long *spoil(long arguments[6], size_t count, int kept);
#define SPOILT(kept, ...)                                                                          \
    spoil((long[6]){__VA_ARGS__}, sizeof((long[]){0, __VA_ARGS__}) / sizeof(long) - 1, kept)
#define TRY(name, ...) raw_call(SYS_##name, SPOILT(-1, __VA_ARGS__))
// For a call that may block. An alarm is set first. A library has none, and so seldom waits.
bool prepare_to_wait(void);
#define WAIT(name, ...) (prepare_to_wait() ? TRY(name, __VA_ARGS__) : -EINTR)

// Steps -------------------------------------------------------------------------------------------

// Each run favours a few themes. A file defines THEME for its steps.
enum theme { TRANSFERS, PATHS, MEMORY, PROCESSES, SIGNALS, WAITING, SOCKETS, MACHINE, THEME_COUNT };
void add_step(void (*function)(void), enum theme theme, int weight);
#define STEP(name, weight)                                                                         \
    static void step_##name(void);                                                                 \
    __attribute__((constructor)) static void add_##name(void) {                                    \
        add_step(step_##name, THEME, weight);                                                      \
    }                                                                                              \
    static void step_##name(void)
// A step that is one call.
#define CALL(name, weight, ...)                                                                    \
    STEP(name, weight) {                                                                           \
        TRY(name, __VA_ARGS__);                                                                    \
    }
#define WAITING_CALL(name, weight, ...)                                                            \
    STEP(name, weight) {                                                                           \
        WAIT(name, __VA_ARGS__);                                                                   \
    }

void begin(uint64_t seed);
void take_steps(long count);
// Puts back what the steps need, and may have undone.
void map_arena(void);
void install_handlers(bool is_for_all);
// Takes steps, and then ends the thread or the process.
_Noreturn void live(long steps);

#endif
