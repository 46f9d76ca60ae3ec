// A line of the trace, built a piece at a time.
#ifndef LFI_RUN_TRACE_LINE_H
#define LFI_RUN_TRACE_LINE_H

#include <stddef.h>

// Two of these, and a little more, make a write that a pipe keeps whole.
enum { LINE_SIZE = 2000 };

// What does not fit gives way to "...".
struct line {
    size_t length;
    char text[LINE_SIZE];
};

__attribute__((format(printf, 2, 3))) void line_add(struct line *line, const char *format, ...);
// Adds a string in C's syntax, all in printable ASCII. A guest's bytes get in by no other way.
void line_add_quoted(struct line *line, const char *bytes, size_t size);

#endif
