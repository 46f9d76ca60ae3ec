// A trial plays a scenario at one point of one shortage, in a new process and on a new thread.
#include "scenarios.h"

#include "../calls/audit/descriptors.h"
#include "shortages.h"

enum { HANG_SECONDS = 60, MOST_POINTS = 3000 };
enum verdict { HAD_ENOUGH = 20, COPED, GAVE_UP };

lfi_module *program;
lfi_sandbox *sandboxes[3], *bystanders[2];
lfi_snapshot *snapshot;
bool is_limit_real;

static struct {
    bool (*scenario)(void);
    const struct shortage *shortage;
    long point;
    enum verdict verdict;
} trial;

bool has_outcome(lfi_error *error, lfi_error_kind expected, int line) {
    lfi_error_kind kind = error ? lfi_error_get_kind(error) : 0;
    if (kind != expected && (kind != LFI_ERROR_HOST || !*lfi_error_message(error)))
        audit_fail("line %d: the outcome is of kind %d, not %d: %s", line, kind, expected,
                   error ? lfi_error_message(error) : "");
    lfi_error_free(error);
    return kind == expected;
}

// A reset mends a sandbox, or else says that nothing can.
static void check_and_free_sandboxes(void) {
    EACH(sandbox, sandboxes) {
        if (*sandbox)
            audit_slot(*sandbox);
        if (*sandbox && has_outcome(lfi_sandbox_reset(*sandbox), 0, __LINE__)) {
            audit_slot(*sandbox);
            audit_budget(*sandbox);
        }
        lfi_sandbox_free(*sandbox);
        *sandbox = NULL;
    }
    lfi_snapshot_free(snapshot);
    snapshot = NULL;
}

static void *play(void *unused) {
    trial.shortage->begin(trial.shortage, trial.point);
    is_limit_real = trial.shortage->is_real;
    bool is_complete = trial.scenario();
    is_limit_real = false;
    trial.shortage->end(trial.shortage);
    if (!is_complete && !trial.shortage->is_real && !has_refused())
        audit_fail("the scenario fails though nothing has run out");
    trial.verdict = !is_complete ? GAVE_UP : has_refused() ? COPED : HAD_ENOUGH;

    check_and_free_sandboxes();
    if (!trial.scenario())
        audit_fail("the scenario still fails when the shortage is over");
    check_and_free_sandboxes();
    return unused;
}

static enum verdict run_trial(int descriptors) {
    alarm(HANG_SECONDS);
    join_thread(start_thread(play, NULL));
    EACH(bystander, bystanders) {
        if (*bystander) {
            audit_slot(*bystander);
            EQUAL(CALL(*bystander, next), 2);
        }
        lfi_sandbox_free(*bystander);
    }
    lfi_module_free(program);
    free_module_and_engine();
    audit_ledger();
    audit_descriptors(descriptors);
    return trial.verdict;
}

// It leaves a slot free, so that not every scenario begins by reserving one.
static void set_stage(void) {
    EACH(bystander, bystanders)
        CALL(*bystander = fresh(), next);
    lfi_sandbox_free(fresh());
    program = load(engine, "guest");
}

// Faults have been found at single points of these, so no run skips any.
static long choose_stride(void) {
    char pair[64];
    snprintf(pair, sizeof pair, " %s/%s ", command_line[1], trial.shortage->name);
    const char *thorough =
        " freeing/everything files/once loading/max_map_count threads/max_map_count ";
    if (strstr(thorough, pair) && !getenv("EMULATED"))
        return 1;
    long stride = setting("STRIDE", 1);
    return stride > 1 && strstr(pair, "max_map_count") ? 0 : stride; // its forks are slow
}

static void try_points(long stride, int descriptors) {
    long only = setting("POINT", -1), counts[GAVE_UP + 1] = {0};
    trial.point = only >= 0 ? only : (setting("SEED", 0) + (trial.shortage - shortages)) % stride;
    for (int verdict = 0; verdict != HAD_ENOUGH; trial.point += stride) {
        snprintf(audit_context, sizeof audit_context, "CASES=%s SHORTAGE=%s POINT=%ld",
                 command_line[1], trial.shortage->name, trial.point);
        pid_t child = fork();
        if (child == 0)
            _exit(run_trial(descriptors));
        verdict = reap(child);
        if (verdict < HAD_ENOUGH || verdict > GAVE_UP || trial.point > MOST_POINTS)
            audit_fail("a trial has ended with status %d. To repeat it, add to make's arguments:",
                       verdict);
        counts[verdict]++;
        verdict = only >= 0 ? HAD_ENOUGH : verdict;
    }
    FILE *figures = fopen("figures", "a");
    fprintf(figures, "%s %s %ld %ld\n", command_line[1], trial.shortage->name, counts[COPED],
            counts[GAVE_UP]);
    fclose(figures);
}

void exhaust(bool (*scenario)(void), bool starts_bare) {
    int descriptors = count_descriptors();
    const char *only = getenv("SHORTAGE");
    trial.scenario = scenario;
    share_refused_sites();
    if (!starts_bare)
        set_stage();
    for (trial.shortage = shortages; trial.shortage < shortages + shortage_count; trial.shortage++)
        if ((!only || strcmp(only, trial.shortage->name) == 0) && choose_stride() &&
            trial.shortage->prepare())
            try_points(choose_stride(), descriptors);
    write_refused_sites();
}
