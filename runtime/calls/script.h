// The first line of a script, which names its interpreter.
#ifndef LFI_SCRIPT_H
#define LFI_SCRIPT_H

#include <stdbool.h>

enum { MAX_SCRIPT_LINE = 256 }; // as on Linux

struct script_line {
    char text[MAX_SCRIPT_LINE + 1]; // the start of the file, and then zeros
    const char *interpreter;
    const char *argument; // or NULL
};

// Cuts `text` into the other two. Fails if it is no such line.
bool script_line_parse(struct script_line *line);

#endif
