// Threads, and what starting one does to the rest of a program.
#include "guest.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>

static void *do_nothing(void *unused) {
    return unused;
}

static void create_and_join(long count) {
    for (long i = 0; i < count; i++)
        on_threads(1, do_nothing, NULL);
}

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t turn_changed = PTHREAD_COND_INITIALIZER;
static bool is_partners_turn;

static void take_turn(bool is_partner) {
    CHECK(pthread_mutex_lock(&mutex) == 0);
    while (is_partners_turn != is_partner)
        CHECK(pthread_cond_wait(&turn_changed, &mutex) == 0);
    is_partners_turn = !is_partner;
    CHECK(pthread_mutex_unlock(&mutex) == 0);
    CHECK(pthread_cond_signal(&turn_changed) == 0);
}

static _Noreturn void *answer_turns(void *unused) {
    (void)unused;
    for (;;)
        take_turn(true);
}

static void start_answering_turns(void) {
    start_thread(answer_turns, NULL);
}

static void take_turns(long count) {
    for (long i = 0; i < count; i++)
        take_turn(false);
}

static long total;

static void *add_under_mutex(void *count) {
    for (long i = *(long *)count; i > 0; i--) {
        CHECK(pthread_mutex_lock(&mutex) == 0);
        total++;
        CHECK(pthread_mutex_unlock(&mutex) == 0);
    }
    return NULL;
}

static void contend(long count) {
    total = 0;
    on_threads(parameter, add_under_mutex, &count);
    CHECK(total == count * parameter);
}

// About a microsecond, in registers alone.
static void compute_piece(void) {
    volatile uint64_t kept = 1;
    uint64_t value = kept;
    for (int i = 0; i < 1000; i++)
        value = (value ^ value >> 29) * 3;
    kept = value;
}

static void *compute_pieces(void *count) {
    for (long i = *(long *)count; i > 0; i--)
        compute_piece();
    return NULL;
}

static void compute(long count) {
    on_threads(parameter, compute_pieces, &count);
}

static pthread_barrier_t barrier;

static void make_barrier(void) {
    CHECK(pthread_barrier_init(&barrier, NULL, parameter) == 0);
}

static void *compute_in_step(void *count) {
    for (long i = *(long *)count; i > 0; i--) {
        compute_piece();
        int result = pthread_barrier_wait(&barrier);
        CHECK(result == 0 || result == PTHREAD_BARRIER_SERIAL_THREAD);
    }
    return NULL;
}

static void pass_barriers(long count) {
    on_threads(parameter, compute_in_step, &count);
}

static void start_and_end_threads(void) {
    on_threads(parameter, do_nothing, NULL);
}

enum { KEYS = 1000 };

static int compare_keys(const void *left, const void *right) {
    return *(const int *)left - *(const int *)right;
}

// Each comparison is an indirect call and a return, with next to nothing between them.
static void sort(long count) {
    int keys[KEYS];
    for (long i = 0; i < count; i++) {
        for (int k = 0; k < KEYS; k++)
            keys[k] = k * 617 % KEYS;
        qsort(keys, KEYS, sizeof keys[0], compare_keys);
        CHECK(keys[i % KEYS] == i % KEYS);
    }
}

// Returns go to many places here, so only a stack of return addresses predicts them well.
static void print_and_parse(long count) {
    for (long i = 0; i < count; i++) {
        char text[64], *rest;
        long number = i % 1000;
        snprintf(text, sizeof text, "%ld %.2f %s", number, (double)number / 4, "end");
        CHECK(strtol(text, &rest, 10) == number && strtod(rest, NULL) == (double)number / 4);
    }
}

const struct workload thread_workloads[] = {
    {"thread", .run = create_and_join},
    {"condition", start_answering_turns, .run = take_turns},
    {"mutex", .run = contend},
    {"compute", .run = compute},
    {"barrier", make_barrier, .run = pass_barriers},
    {"sort", start_and_end_threads, .run = sort},
    {"print", start_and_end_threads, .run = print_and_parse},
    {0},
};
