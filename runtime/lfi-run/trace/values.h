#ifndef LFI_RUN_TRACE_VALUES_H
#define LFI_RUN_TRACE_VALUES_H

#include <lfi.h>

#include "kinds.h"
#include "line.h"

// `kind` may have OUT added. A pointer is shown as an address if there is nothing to read there.
void add_argument(struct line *line, const lfi_event *event, size_t index, unsigned kind);

void add_signal(struct line *line, int number);
// As in "exited with 0" or "killed by SIGTERM".
void add_wait_status(struct line *line, int status);

#endif
