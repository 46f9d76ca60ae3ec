#include "stepper.h"

struct code transitions, guest_code;

static stop_action *current_action;
static struct range {
    struct instruction *start, *end;
} covered[2];
static size_t covered_count;
static struct instruction *being_stepped;
static unsigned max_visits;

// Listings ----------------------------------------------------------------------------------------

// Each line has an offset, the first byte there, and the instruction.
static void read_listing(struct code *code, const char *path) {
    FILE *file = fopen(path, "r");
    CHECK(file);
    struct instruction next = {.code = code};
    char *line = NULL;
    for (size_t size, capacity = 0; getline(&line, &size, file) > 0; line = NULL) {
        next.offset = strtoul(line, &next.text, 16);
        next.first_byte = strtoul(next.text, &next.text, 16);
        if (code->count == capacity)
            code->list = reallocarray(code->list, capacity = 2 * capacity + 64, sizeof next);
        code->list[code->count++] = next;
    }
    fclose(file);
    CHECK(code->count);
}

uintptr_t address_of_instruction(const struct instruction *instruction) {
    return (uintptr_t)instruction->code->base + instruction->offset;
}

static int compare_with_address(const void *address, const void *instruction) {
    uintptr_t found = address_of_instruction(instruction);
    return ((uintptr_t)address > found) - ((uintptr_t)address < found);
}

struct instruction *instruction_at(uintptr_t address) {
    bool is_in_slot = guest_code.base && (address - (uintptr_t)guest_code.base) >> 32 == 0;
    const struct code *code = is_in_slot ? &guest_code : &transitions;
    return bsearch((void *)address, code->list, code->count, sizeof *code->list,
                   compare_with_address);
}

void find_guest_at(uint64_t base) {
    guest_code.base = (uint8_t *)base;
    guest_code.writable_page = 0;
}

// Breakpoints -------------------------------------------------------------------------------------

static breakpoint *place_of(const struct instruction *instruction) {
    return (breakpoint *)address_of_instruction(instruction);
}

static void overwrite(const struct instruction *instruction, breakpoint value) {
    struct code *code = instruction->code;
    breakpoint *place = place_of(instruction);
    uintptr_t page = (uintptr_t)place & -PAGE;
    if (page != code->writable_page)
        SUCCEEDS(mprotect((void *)page, PAGE, RW | PROT_EXEC));
    code->writable_page = page;
    *place = value;
    __builtin___clear_cache((char *)place, (char *)(place + 1));
}

// Where the loader has turned a return into a jump, the listing's `ret` is no instruction.
static void plant(struct instruction *instruction) {
    breakpoint found = *place_of(instruction);
    if (found == BREAKPOINT ||
        (instruction->code == &guest_code && (uint8_t)found != instruction->first_byte))
        return;
    instruction->displaced = found;
    instruction->is_planted = true;
    overwrite(instruction, BREAKPOINT);
}

static void lift(struct instruction *instruction) {
    if (instruction->is_planted && *place_of(instruction) == BREAKPOINT)
        overwrite(instruction, instruction->displaced);
    instruction->is_planted = false;
}

static void cover(struct instruction *start, struct instruction *end) {
    covered[covered_count++] = (struct range){start, end};
    for (struct instruction *instruction = start; instruction < end; instruction++) {
        instruction->visits = 0;
        plant(instruction);
    }
}

void run_freely(void) {
    while (covered_count) {
        struct range range = covered[--covered_count];
        while (range.start < range.end)
            lift(range.start++);
    }
    being_stepped = NULL;
}

static void begin(unsigned visits, stop_action *action) {
    run_freely();
    max_visits = visits;
    current_action = action;
}

void stop_at(struct instruction *instruction, stop_action *action) {
    begin(1, action);
    cover(instruction, instruction + 1);
}

void step_through(bool in_guest_too, unsigned visits, stop_action *action) {
    begin(visits, action);
    cover(transitions.list, transitions.list + transitions.count);
    if (in_guest_too)
        cover(guest_code.list, guest_code.list + guest_code.count);
}

void step_around(struct instruction *middle, unsigned visits, stop_action *action) {
    enum { REACH = 64 };
    struct instruction *start = middle->code->list, *end = start + middle->code->count;
    begin(visits, action);
    cover(middle - start > REACH ? middle - REACH : start,
          end - middle > REACH ? middle + REACH : end);
}

static void on_breakpoint(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    int saved_errno = errno;
    struct instruction *next = instruction_at(rewind_to_breakpoint(context));
    CHECK(next && next->is_planted);
    lift(next);
    if (being_stepped && ++being_stepped->visits < max_visits)
        plant(being_stepped);
    being_stepped = next;
    current_action(next, context);
    errno = saved_errno;
}

// The C library's own, which liblfi does not replace.
int real_sigaction(int, const struct sigaction *, struct sigaction *) __asm__("__sigaction");
extern uint8_t arch_copy[];

void stepper_set_up(void) {
    read_listing(&transitions, "transitions.listing");
    read_listing(&guest_code, "guest.listing");
    transitions.base = arch_copy - setting("ARCH_COPY_OFFSET", 0);
    struct sigaction action = {.sa_sigaction = on_breakpoint, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigfillset(&action.sa_mask);
    SUCCEEDS(real_sigaction(SIGTRAP, &action, NULL));
}
