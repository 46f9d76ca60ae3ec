// Chooses the steps.
#include "fuzz.h"

#include <sys/time.h>

static struct {
    void (*function)(void);
    enum theme theme;
    int weight;
    long end; // of its share of `total`
} steps[256];
static size_t step_count;
static long total;
static uint64_t state = 1;

bool is_first, is_library;

long below(long limit) {
    return random_below(&state, limit);
}

long one_of(const long *values, size_t count) {
    return values[below((long)count)];
}

long some_of(const long *flags, size_t count) {
    long set = 0;
    for (size_t i = 0; i < count; i++)
        set |= ONE_IN(count > 3 ? (long)count : 3) ? flags[i] : 0;
    return set;
}

bool dares(long one_in) {
    return ONE_IN(is_first ? 30 * one_in : one_in);
}

void add_step(void (*function)(void), enum theme theme, int weight) {
    CHECK(step_count < COUNT(steps));
    steps[step_count].function = function;
    steps[step_count].theme = theme;
    steps[step_count++].weight = weight;
}

void begin(uint64_t seed) {
    state = seed * 0x9e3779b97f4a7c15 | 1;
    long favour[THEME_COUNT];
    EACH(each, favour)
        *each = ONE_OF(1, 1, 4, 32);
    total = 0;
    for (size_t i = 0; i < step_count; i++)
        steps[i].end = total += steps[i].weight * favour[steps[i].theme];
}

bool prepare_to_wait(void) {
    if (is_library)
        return ONE_IN(20);
    PLAIN(setitimer, ITIMER_REAL, (long)&(struct itimerval){.it_value.tv_usec = 200});
    return true;
}

long *spoil(long arguments[6], size_t count, int kept) {
    long index = count && ONE_IN(7) ? below((long)count) : kept;
    if (index != kept)
        arguments[index] = hostile(arguments[index]);
    return arguments;
}

void take_steps(long count) {
    while (count-- > 0) {
        if (ONE_IN(200)) {
            map_arena();
            install_handlers(false);
        }
        size_t index = 0;
        for (long choice = below(total); index + 1 < step_count && steps[index].end <= choice;)
            index++;
        // Enough of one step will reach some limit.
        for (long times = ONE_IN(2000) ? ONE_OF(70, 300, 1100) : 1; times > 0; times--)
            steps[index].function();
    }
}

void live(long steps_left) {
    take_steps(steps_left);
    for (;;)
        ONE_IN(4) ? TRY(exit_group, below(3)) : TRY(exit, below(3));
}
