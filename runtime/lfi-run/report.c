#include "report.h"

#include <limits.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_LINE = 4 * PATH_MAX, ESCAPE_SIZE = sizeof "\\x00" - 1 };

// The length of the printable UTF-8 character at `text`, or 0.
static size_t printable_length(const unsigned char *text) {
    if (text[0] < 0x80)
        return text[0] >= ' ' && text[0] != 0x7f;
    if (text[0] < 0xc2 || text[0] > 0xf4 || (text[0] == 0xc2 && text[1] < 0xa0)) // C1 controls
        return 0;
    bool is_overlong = (text[0] == 0xe0 && text[1] < 0xa0) || (text[0] == 0xf0 && text[1] < 0x90);
    bool is_surrogate = text[0] == 0xed && text[1] >= 0xa0;
    if (is_overlong || is_surrogate || (text[0] == 0xf4 && text[1] >= 0x90)) // past U+10FFFF
        return 0;
    size_t length = 2 + (text[0] >= 0xe0) + (text[0] >= 0xf0);
    for (size_t i = 1; i < length; i++)
        if ((text[i] & 0xc0) != 0x80)
            return 0;
    return length;
}

__attribute__((format(printf, 1, 0))) static void report_values(const char *format,
                                                                va_list values) {
    char line[MAX_LINE], escaped[MAX_LINE * ESCAPE_SIZE], *end = escaped;
    vsnprintf(line, sizeof line, format, values);
    for (const unsigned char *next = (unsigned char *)line; *next;) {
        size_t length = printable_length(next);
        if (length == 0)
            end += sprintf(end, "\\x%02x", *next++);
        while (length-- > 0)
            *end++ = (char)*next++;
    }
    fprintf(stderr, "lfi-run: %.*s\n", (int)(end - escaped), escaped);
}

void report(const char *format, ...) {
    va_list values;
    va_start(values, format);
    report_values(format, values);
    va_end(values);
}

void fail(int status, const char *format, ...) {
    va_list values;
    va_start(values, format);
    report_values(format, values);
    va_end(values);
    exit(status);
}

void *must_allocate(void *memory) {
    if (!memory)
        fail(STATUS_FAILED, "out of memory");
    return memory;
}
