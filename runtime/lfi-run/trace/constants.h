#ifndef LFI_RUN_TRACE_CONSTANTS_H
#define LFI_RUN_TRACE_CONSTANTS_H

#include <stdint.h>

#include "kinds.h"
#include "line.h"

// Adds the names that make up `value`, and in hexadecimal any bits that are left.
void add_constant(struct line *line, enum kind kind, uint32_t value);

#endif
