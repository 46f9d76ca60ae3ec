// Things to do at a time. Only a program has them: an idle worker sleeps until the earliest.
#ifndef LFI_TIMERS_H
#define LFI_TIMERS_H

#include <stdint.h>

#include "list.h"

struct system;

struct timer {
    struct link link;
    int64_t deadline; // on CLOCK_MONOTONIC
    void (*expire)(struct timer *);
};

// Moves it if it is running already. list_remove stops it.
void timer_start(struct system *system, struct timer *timer, int64_t deadline);

// Runs those that are due. One that starts again must do so for later than `now`.
void timers_expire(struct system *system, int64_t now);

#endif
