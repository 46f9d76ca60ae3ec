// Giving a core up, and getting one when none is free.
#include "guest.h"

#include <sched.h>
#include <stdbool.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#ifdef SANDBOXED
#include <lfi_guest.h>
#define YIELD_TO(process) lfi_yield(process)
#else
#define YIELD_TO(process) ((void)(process), sched_yield())
#endif

enum { MILLISECOND = 1000000, MOST_MISSES_IN_A_ROW = 100000 };

static volatile struct {
    bool is_running;
    long turns;
    int64_t latency;
} *batch;

// Partners take a byte from `begun` to join a batch. They answer then, and again as they leave it.
static int begun[2], answered[2];
static pid_t other_process;

static void prepare_batches(void) {
    batch = map_memory(PAGE, MAP_SHARED);
    CHECK(pipe(begun) == 0 && pipe(answered) == 0);
}

static void join_batch(void) {
    await_byte(begun[0]);
    send_byte(answered[1]);
}

static void begin_batch(long partners) {
    batch->is_running = true;
    for (long i = 0; i < partners; i++) {
        send_byte(begun[1]);
        await_byte(answered[0]);
    }
}

static void end_batch(long partners) {
    batch->is_running = false;
    for (long i = 0; i < partners; i++)
        await_byte(answered[0]);
}

static void yield_back(void) {
    join_batch();
    while (batch->is_running) {
        batch->turns++;
        YIELD_TO(other_process);
    }
    send_byte(answered[1]);
}

static void start_yielding(void) {
    prepare_batches();
    other_process = getpid();
    other_process = start_partner(yield_back);
}

// A yield counts only if it succeeds and the partner runs meanwhile. The others still take time.
static int64_t yield_there_and_back(long count) {
    begin_batch(1);
    int64_t start = nanoseconds();
    for (long i = 0; i < count; i++) {
        for (long misses = 0;; misses++) {
            long turns = batch->turns;
            if (YIELD_TO(other_process) == 0 && batch->turns != turns)
                break;
            CHECK(misses < MOST_MISSES_IN_A_ROW);
        }
    }
    int64_t elapsed = nanoseconds() - start;
    end_batch(1);
    return elapsed;
}

static void spin(void) {
    join_batch();
    while (batch->is_running) {
    }
    send_byte(answered[1]);
}

static void start_spinners(void) {
    prepare_batches();
    for (long i = 0; i < parameter; i++)
        start_partner(spin);
}

static int64_t oversleep(long count) {
    int64_t lateness = 0;
    begin_batch(parameter);
    for (long i = 0; i < count; i++) {
        int64_t due = nanoseconds() + MILLISECOND;
        CHECK(nanosleep(&(struct timespec){.tv_nsec = MILLISECOND}, NULL) == 0);
        lateness += nanoseconds() - due;
    }
    end_batch(parameter);
    return lateness;
}

static int sent[2];

static void time_message(void) {
    int64_t time;
    CHECK(read(sent[0], &time, sizeof time) == sizeof time);
    batch->latency = nanoseconds() - time;
}

static void start_spinners_and_reader(void) {
    parameter--; // this process spins too
    start_spinners();
    CHECK(pipe(sent) == 0);
    start_partner(time_message);
}

// The writer never blocks, so it has no core to hand to the reader.
static int64_t wake_reader(long count) {
    int64_t latency = 0;
    begin_batch(parameter);
    for (long i = 0; i < count; i++) {
        int64_t now = nanoseconds();
        for (int64_t due = now + MILLISECOND; now < due;)
            now = nanoseconds();
        batch->latency = 0;
        CHECK(write(sent[1], &now, sizeof now) == sizeof now);
        while (!batch->latency) {
        }
        latency += batch->latency;
    }
    end_batch(parameter);
    return latency;
}

const struct workload scheduling_workloads[] = {
    {"yield", start_yielding, .measure = yield_there_and_back},
    {"wake-timer", start_spinners, .measure = oversleep},
    {"wake-pipe", start_spinners_and_reader, .measure = wake_reader},
    {0},
};
