// A call's line comes in two parts: what is known as it begins, and what is known when it is over.
#ifndef LFI_RUN_TRACE_CALLS_H
#define LFI_RUN_TRACE_CALLS_H

#include <lfi.h>

#include "line.h"

void add_call_name(struct line *line, const lfi_event *event);
// As in `read(0, `.
void add_call_start(struct line *line, const lfi_event *event);
// As in `"yes\n", 1024) = 4`.
void add_call_end(struct line *line, const lfi_event *event);

#endif
