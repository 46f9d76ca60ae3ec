#ifndef VERDICTS_H
#define VERDICTS_H

#include <stdbool.h>

// The totals are printed at exit, so that a run that reached nothing can be told from a good one.
void count_verdict(bool is_accepted);

#endif
