#include "process/timers.h"

#include "process/scheduler.h"

// Most are for the same interval as the last, and so belong at the end.
void timer_start(struct system *system, struct timer *timer, int64_t deadline) {
    list_remove(&timer->link);
    timer->deadline = deadline;
    struct link *place = &system->timers;
    while (place->previous != &system->timers &&
           CONTAINER(place->previous, struct timer, link)->deadline > deadline)
        place = place->previous;
    list_insert_before(place, &timer->link);
    PUBLISH(system->next_timer, earlier(deadline, PEEK(system->next_timer)));
}

void timers_expire(struct system *system, int64_t now) {
    int64_t next = NEVER;
    while (!list_is_empty(&system->timers) && !sandbox_is_ending(system->sandbox)) {
        struct timer *first = CONTAINER(system->timers.next, struct timer, link);
        if (first->deadline > now) {
            next = first->deadline;
            break;
        }
        list_remove(&first->link);
        first->expire(first);
    }
    PUBLISH(system->next_timer, next);
}
