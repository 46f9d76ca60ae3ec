// `step SEED ENDINGS <PROGRAMS` steps through programs and prints its figures. For coverage.py it
// writes a record of each instruction that it ran: 15 bytes of text, then the set of its endings.
#include "stepper.h"

#include <inttypes.h>

enum { CONTROL_ATTEMPTS = 400, PROGRAMS_IN_A_ROW = 32, RECORD_TEXT_SIZE = 15 };

static bool is_caught(const struct control *control) {
    run.program.size = control->size;
    memcpy(run.program.text, control->twin, control->size);
    for (int attempt = 0; attempt < CONTROL_ATTEMPTS; attempt++) {
        stepper_load();
        memcpy(run.verified.text, control->escape, control->size);
        const char *complaint = stepper_run();
        if (complaint && strstr(complaint, control->complaint))
            return true;
    }
    return false;
}

static bool is_only_a_read(const struct control *control) {
    return strstr(control->complaint, "a secret") || strstr(control->complaint, "a fault outside");
}

// Returns how many apply in this mode.
static uint32_t run_controls(bool is_stores_only) {
    uint32_t caught = 0;
    run.program =
        (struct program){native_machine, EDGE_SIZE, .size = 4, .is_stores_only = is_stores_only};
    run.program.map_distance = native_machine == EM_X86_64 ? LOW_MAP_DISTANCE : 0;
    arena_fill(&run.program);
    for (const struct control *control = controls; control < controls + control_count; control++) {
        if (is_stores_only && is_only_a_read(control))
            continue;
        if (!is_caught(control)) {
            fprintf(stderr, "The harness did not notice this control: %s\n", control->complaint);
            print_program(&run.program);
            exit(1);
        }
        caught++;
        if (!arena_canaries_are_intact())
            arena_fill(&run.program);
    }
    figures = (struct figures){0};
    return caught;
}

static void record_endings(FILE *file) {
    for (uint32_t offset = 0; offset < run.program.size; offset++) {
        if (run.endings[offset]) {
            fwrite(run.verified.text + offset, RECORD_TEXT_SIZE, 1, file);
            fputc(run.endings[offset], file);
        }
    }
}

static void report_failure(uint64_t number, const char *complaint) {
    fprintf(stderr, "Program %" PRIu64 " was accepted, but at or before offset %#x came %s.\n",
            number, run.offset, complaint);
    fprintf(stderr, "The base is %#" PRIx64 ", the state %#x, and exclusive_memory %d.\n",
            arena.base, run.verified.state, run.host.exclusive_memory);
    machine_print_registers();
    print_program(&run.program);
}

static void report_figures(uint64_t programs) {
    printf("  %" PRIu64 " programs, %" PRIu64 " hostile starts, %" PRIu64 " steps, %" PRIu64
           " instructions completed\n",
           programs, figures.starts, figures.steps, figures.completed);
    printf("  %" PRIu64 " branches taken, %" PRIu64 " runtime calls, %" PRIu64
           " steps with the stack pointer outside the slot\n",
           figures.branches, figures.runtime_calls, figures.steps_with_stack_outside);
    printf("  %" PRIu64 " memory faults, the furthest %" PRIu64 " bytes outside the slot\n",
           figures.faults, figures.furthest_fault);
    printf("  %" PRIu64 " of the programs are stores-only: %" PRIu64
           " starts read a secret, and %" PRIu64 " faulted beyond the edges\n",
           figures.stores_only_programs, figures.starts_with_secret, figures.free_faults);
}

int main(int count, char **arguments) {
    CHECK(count == 3);
    uint64_t seed = strtoull(arguments[1], NULL, 0), number = 0;
    FILE *endings = fopen(arguments[2], "w");
    CHECK(endings != NULL);
    stepper_set_up();
    printf("  %" PRIu32 " planted escapes caught\n", run_controls(false));
    printf("  %" PRIu32 " caught again in stores-only mode\n", run_controls(true));
    for (; read_program(&run.program); number++) {
        reseed(~seed, number);
        arena_open_neighbours(number / PROGRAMS_IN_A_ROW % 2);
        stepper_load();
        const char *complaint = stepper_run();
        if (complaint) {
            report_failure(number, complaint);
            exit(1);
        }
        record_endings(endings);
        figures.stores_only_programs += run.program.is_stores_only;
    }
    CHECK(fclose(endings) == 0);
    report_figures(number);
    // Otherwise the programs did too little to show anything.
    CHECK(number > PROGRAMS_IN_A_ROW && figures.completed > figures.steps / 2);
    CHECK(figures.runtime_calls && figures.steps_with_stack_outside && figures.furthest_fault);
    CHECK(figures.starts_with_secret && figures.free_faults);
    return 0;
}
