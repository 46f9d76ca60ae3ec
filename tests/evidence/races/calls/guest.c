#include "guest.h"

// An outcome is an exit status. A failed check gives 1.
enum { FIRST_OUTCOME = 2, OUTCOME_COUNT = 101 };

char neighbourly[NEIGHBOURLY_SIZE];
static uint64_t neighbours_base;
static const struct move *current_move;
static pthread_t rival;

void *neighbours_copy(void) {
    return neighbourly + (neighbours_base - own_base());
}

void check_no_secret(const void *bytes, size_t size) {
    const char neighbours[] = {NEIGHBOURS_BYTE, NEIGHBOURS_BYTE, NEIGHBOURS_BYTE};
    CHECK(!memmem(bytes, size, SECRET, strlen(SECRET)));
    CHECK(!memmem(bytes, size, neighbours, sizeof neighbours));
}

static void *be_the_rival(void *is_ready) {
    syscall(RIVAL_IS_READY);
    sem_post(is_ready);
    await_byte(STDIN_FILENO);
    current_move->rival();
    syscall(RIVAL_HAS_MOVED);
    return NULL;
}

void begin_race(void) {
    static sem_t is_ready;
    const struct move *move = current_move;
    if (move->kind == RUN_RIVAL) {
        SUCCEEDS(sem_init(&is_ready, 0, 0));
        rival = start_thread(be_the_rival, &is_ready);
        wait_for(&is_ready);
    }
    syscall(BEGIN_RACE, move->kind, move->first, move->second, move->size);
}

long end_race(long result) {
    result = result == -1 ? -errno : result;
    if (syscall(END_RACE) && rival)
        join_thread(rival);
    return result;
}

void end_trial(long outcome) {
    _exit(FIRST_OUTCOME + (int)((unsigned long)outcome % OUTCOME_COUNT));
}

void race(const struct victim *victim, const struct move *move) {
    char name[128];
    const char *only = getenv("RACE");
    snprintf(name, sizeof name, "%s/%s", victim->name, move->name);
    if (*only && strcmp(only, name) != 0)
        return;
    current_move = move;
    neighbours_base = own_base();
    memset(neighbourly, NEIGHBOURS_BYTE, sizeof neighbourly);
    int last = 0;
    bool has_differed = false;
    while (syscall(NEXT_TRIAL, name)) {
        int status = reap(FORK({
            memset(neighbourly, 0, sizeof neighbourly);
            end_trial(victim->function());
        }));
        if (status < FIRST_OUTCOME || status >= FIRST_OUTCOME + OUTCOME_COUNT)
            EQUAL(status, FIRST_OUTCOME);
        CHECK(is_filled(neighbourly, NEIGHBOURS_BYTE, sizeof neighbourly));
        has_differed |= last && last != status;
        last = status;
    }
    check_at(has_differed, __LINE__, "the rival's move changes the outcome");
}

// What the scripts of world.c run.

ROLE(stays) {
    for (char **argument = command_line; *argument; argument++)
        check_no_secret(*argument, strlen(*argument));
    size_t length = 0;
    for (char **argument = command_line + 2; *argument; argument++)
        length += strlen(*argument);
    end_trial(end_race((long)length));
}

ROLE(stays_to_read) {
    end_trial(end_race(-EROFS));
}

ROLE(escapes) {
    CHECK(false);
}
