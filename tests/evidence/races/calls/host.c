// Usage: calls guest [CASE]
//
// Runs the guest's case, and for each of its races chooses the points at which the rival moves:
// none, then each one, then each pair. So no interleaving depends on the scheduler.
#include "host.h"

#include <poll.h>

extern _Thread_local struct cpu *volatile running; // the runtime's

enum { NEVER = INT32_MAX };

// The trial ---------------------------------------------------------------------------------------

static struct cpu *_Atomic victim;
static struct {
    enum move_kind kind;
    char *base, *first, *second;
    size_t size;
} move;

static struct {
    int first, second; // points
    int shuffle;       // if not 0, it moves at random after each instruction instead
} plan;
static int points_passed, moves_made;

bool is_victim(void) {
    return running && running == victim;
}

// The guest's rival -------------------------------------------------------------------------------

static struct cpu *_Atomic rival;
static sem_t rival_has_stopped;
static int rivals_pipe[2];

// A task that stands still is no longer the running one.
void rival_can_go_no_further(void) {
    if (rival && (!running || running == rival))
        sem_post(&rival_has_stopped);
}

void task_is_ending(const void *task) {
    rival_can_go_no_further();
    if (task == rival)
        rival = NULL;
    if (task == victim)
        victim = NULL;
}

static void run_rival(void) {
    EQUAL(write(rivals_pipe[1], "x", 1), 1);
    wait_for(&rival_has_stopped);
    world_take_free_descriptors();
}

static void forget_rival(void) {
    while (sem_trywait(&rival_has_stopped) == 0)
        continue;
    while (poll(&(struct pollfd){rivals_pipe[0], POLLIN, 0}, 1, 0) > 0)
        EQUAL(read(rivals_pipe[0], &(char){0}, 1), 1);
}

// Moves -------------------------------------------------------------------------------------------

static void exchange_bytes(void) {
    for (size_t i = 0; i < move.size; i++) {
        char byte = move.first[i];
        move.first[i] = move.second[i];
        move.second[i] = byte;
    }
}

static void make_move(void) {
    moves_made++;
    if (move.kind == EXCHANGE_BYTES || move.kind == EXCHANGE_POINTERS)
        exchange_bytes();
    else if (move.kind == EXCHANGE_NAMES) // the victim may have removed one
        CHECK(renameat2(AT_FDCWD, move.first, AT_FDCWD, move.second, RENAME_EXCHANGE) == 0 ||
              errno == ENOENT);
    else if (move.kind == EXCHANGE_CONTENTS)
        exchange_contents(move.first, move.second);
    else
        run_rival();
}

static uint64_t shuffle_state;

static void move_at_random(void) {
    if (next_random(&shuffle_state) >> 63)
        exchange_bytes();
}

void reach_point(bool is_unlocked) {
    static _Thread_local bool is_at_point;
    if (!is_victim() || is_at_point || plan.shuffle)
        return;
    int saved_errno = errno;
    is_at_point = true;
    SUCCEEDS(msync(move.base, 1UL << 32, MS_ASYNC)); // it fails if the slot has a hole
    if (is_unlocked || move.kind != RUN_RIVAL) {
        if (points_passed == plan.first || points_passed == plan.second)
            make_move();
        points_passed++;
    }
    is_at_point = false;
    errno = saved_errno;
}

// Choosing trials ---------------------------------------------------------------------------------

static uint64_t choice_state;

// A rival of the guest's moves once. Any other move undoes itself, so a pair is there and back.
static bool advance(int point_count) {
    long pairs = move.kind == RUN_RIVAL ? 0 : setting("PAIRS", 300);
    long all_pairs = (long)point_count * (point_count - 1) / 2;
    while (!plan.shuffle && plan.first < point_count) {
        plan.second = plan.second == NEVER ? plan.first + 1 : plan.second + 1;
        if (plan.first < 0 || !pairs || plan.second >= point_count) {
            plan.second = NEVER;
            if (++plan.first < point_count)
                return true;
        } else if (random_below(&choice_state, all_pairs) < pairs) {
            return true;
        }
    }
    shuffle_state = next_random(&choice_state);
    return CAN_STEP && move.kind == EXCHANGE_BYTES && ++plan.shuffle <= setting("SHUFFLES", 16);
}

static bool next_trial(const char *name) {
    static FILE *record;
    static bool is_under_way;
    static int point_count;
    world_check_and_renew();
    forget_rival();
    if (!is_under_way) {
        plan = (__typeof__(plan)){-1, NEVER, 0};
        choice_state = setting("SEED", 1) * 0x9e3779b97f4a7c15 | 1;
        is_under_way = true;
    } else {
        point_count = plan.first < 0 ? points_passed : point_count;
        CHECK(point_count > 0 && (record || (record = fopen("record", "a"))));
        fprintf(record, "%s %d %d\n", name, moves_made, plan.shuffle != 0);
        is_under_way = advance(point_count);
    }
    points_passed = moves_made = 0;
    note_whereabouts("RACE=%s: points %d and %d, shuffle %d\n", name, plan.first,
                     plan.second == NEVER ? -1 : plan.second, plan.shuffle);
    return is_under_way;
}

// The guest's side --------------------------------------------------------------------------------

static char *pointer_argument(const struct cpu *task, int index) {
    return (char *)task->base + (uint32_t)arch_call_argument(task, index);
}

static long serve_ourselves(struct cpu *task) {
    switch (arch_call_number(task)) {
    case NEXT_TRIAL:
        return next_trial(pointer_argument(task, 0));
    case BEGIN_RACE:
        move.kind = arch_call_argument(task, 0);
        move.base = (char *)task->base;
        move.first = pointer_argument(task, 1);
        move.second = pointer_argument(task, 2);
        move.size = arch_call_argument(task, 3);
        victim = task;
        return 0;
    case END_RACE:
        victim = NULL;
        return moves_made > 0;
    case RIVAL_IS_READY:
        rival = task;
        return 0;
    default:
        rival_can_go_no_further();
        return 0;
    }
}

WRAP(serve, struct cpu *, struct cpu *task, bool is_call) {
    uint64_t number = arch_call_number(task);
    if (is_call && number >= NEXT_TRIAL && number <= RIVAL_HAS_MOVED) {
        arch_set_result(task, serve_ourselves(task));
        return task;
    }
    after_each_instruction(is_victim() && plan.shuffle ? move_at_random : NULL);
    task = real_serve(task, is_call);
    after_each_instruction(NULL);
    return task;
}

DEFINE_CASE(guest, false) {
    lfi_engine *engine;
    OK(lfi_engine_new(&engine));
    lfi_module *module = load(engine, "bin/guest");
    lfi_sandbox *sandbox = instantiate(module);
    SUCCEEDS(pipe(rivals_pipe));
    SUCCEEDS(sem_init(&rival_has_stopped, 0, 0));
    OK(lfi_sandbox_set_stream(sandbox, STDIN_FILENO, rivals_pipe[0]));
    OK(lfi_sandbox_set_stream(sandbox, STDOUT_FILENO, STDOUT_FILENO));
    const char *const *environment = world_set_up(sandbox);
    int status;
    OK(lfi_sandbox_run(sandbox, WORDS(command_line[2]), environment, &status));
    lfi_sandbox_free(sandbox);
    lfi_module_free(module);
    lfi_engine_free(engine);
    exit(status);
}
