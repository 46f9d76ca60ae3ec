// What the hosts here share.
#ifndef HARNESS_H
#define HARNESS_H

#include "../../runtime/cases.h"

#ifdef __x86_64__
#include "../../../runtime/x86_64/cpu.h"
#else
#include "../../../runtime/arm64/cpu.h"
#endif

#include <stdarg.h>

// Starts the definition of a function that the linker puts in place of `name`, for all of liblfi.
// The original is then real_NAME.
#define WRAP(name, result, ...)                                                                    \
    result real_##name(__VA_ARGS__) __asm__("__real_" #name);                                      \
    result wrapped_##name(__VA_ARGS__) __asm__("__wrap_" #name);                                   \
    result wrapped_##name(__VA_ARGS__)

// Says how to repeat the next trial. It goes in a file, so that it outlasts a crash.
__attribute__((format(printf, 1, 2))) static inline void note_whereabouts(const char *format, ...) {
    enum { SIZE = 256 };
    static char *text;
    if (!text) {
        int file = open("whereabouts", O_RDWR | O_CREAT | O_TRUNC, 0600);
        SUCCEEDS(ftruncate(file, SIZE));
        SUCCEEDS(text = mmap(NULL, SIZE, RW, MAP_SHARED, file, 0));
    }
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, SIZE, format, arguments);
    va_end(arguments);
}

#endif
