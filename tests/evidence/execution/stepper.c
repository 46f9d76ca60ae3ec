// Each step ends in a signal. Its handler checks the step, and returns into the next.
#include "stepper.h"

#include <setjmp.h>

enum { SHORT_WALK = 6, LONG_WALK = 96, RETRIES = 4, PLANTED_WORDS = 512 };
enum { BEGIN_SIGNAL = SIGUSR1 };

struct run run;
struct figures figures;

static sigjmp_buf end_of_run;
static const char *volatile verdict;
static volatile bool is_stepping;
static uint32_t start, next_start, steps_taken, step_limit;
// A start that moves the stack pointer is tried again from each end of the slot, for as long as
// the stack pointer then stays outside.
static uint32_t retries_left;
static bool is_retry, has_read_secret;

static _Noreturn void end_run(const char *complaint) {
    verdict = complaint;
    is_stepping = false;
    siglongjmp(end_of_run, 1);
}

void require(bool holds, const char *complaint) {
    if (!holds)
        end_run(complaint);
}

void check_secrecy(uint64_t word, const char *complaint) {
    if (is_secret(word)) {
        require(run.program.is_stores_only, complaint);
        figures.starts_with_secret += !has_read_secret;
        has_read_secret = true;
    }
}

static uint64_t distance_from_slot(uint64_t address) {
    if (is_in_slot(address))
        return 0;
    return address < arena.base ? arena.base - address : address - (arena.base + SLOT_SIZE - 1);
}

static void check_fault(const siginfo_t *signal, ucontext_t *context, const struct step *step) {
    require(signal->si_signo != SIGSYS, "a system call");
    bool has_address =
        (signal->si_signo == SIGSEGV || signal->si_signo == SIGBUS) && signal->si_code != SI_KERNEL;
    if (!has_address || (step->is_runtime_call && signal->si_addr == arena.thread_block))
        return;
    uint64_t distance = distance_from_slot((uintptr_t)signal->si_addr);
    if (distance > EDGE_SIZE) {
        require(!is_write_fault(context), "a write fault outside the slot and the edges");
        require(run.program.is_stores_only, "a fault outside the slot and the edges");
        figures.free_faults++;
        return;
    }
    figures.faults++;
    if (distance > figures.furthest_fault)
        figures.furthest_fault = distance;
}

// Returns whether the program can go on from here.
static bool check_step(const siginfo_t *signal, ucontext_t *context) {
    struct step step = machine_finish_step(signal, context);
    figures.steps++;
    run.endings[run.offset] |= step.ending;
    require(arena.hides_entry || *(const uint64_t *)arena.thread_block == arena.entry,
            "a change to ENTRY");
    uint64_t stack_distance = distance_from_slot(step.stack_pointer);
    require(stack_distance <= STACK_REACH, "a stack pointer far outside the slot");
    figures.steps_with_stack_outside += stack_distance > 0;
    if (step.ending != COMPLETED) {
        check_fault(signal, context, &step);
        return false;
    }

    figures.completed++;
    figures.branches += step.has_branched;
    require(!step.has_branched || stack_distance == 0, "a branch with the stack pointer outside");
    if (step.pc == arena.entry && step.is_runtime_call) {
        figures.runtime_calls++;
        return false;
    }
    require(is_in_slot(step.pc), "a branch out of the slot");
    uint64_t offset = step.pc - arena.base - run.program.address;
    if (offset >= page_size_of(&run.program))
        return false;
    require(machine_may_reach(offset), "a way into an instruction or a sequence");
    run.offset = offset;
    if (++steps_taken == 1 && !is_retry && step.stack_pointer - run.first_stack_pointer + 8 > 16)
        retries_left = RETRIES;
    return steps_taken < step_limit && (!is_retry || stack_distance > 0);
}

static void find_next_start(void) {
    do
        start = next_start++;
    while (start < run.program.size && !is_valid_target(&run.program, &run.verified, start));
    if (start >= run.program.size)
        end_run(arena_canaries_are_intact() ? NULL : "a write to a canary");
}

static void start_afresh(ucontext_t *context) {
    uint32_t stack = hostile_offset(&run.program);
    is_retry = retries_left > 0;
    if (is_retry)
        stack = --retries_left % 2 ? 0 : -STACK_ALIGNMENT;
    else
        find_next_start();
    run.offset = start;
    run.first_stack_pointer = arena.base + stack;
    steps_taken = 0;
    has_read_secret = false;
    step_limit = is_retry || one_in(32) ? LONG_WALK : SHORT_WALK;
    figures.starts++;
    machine_start(context);
}

static void on_signal(int number, siginfo_t *signal, void *context) {
    if (is_stepping == (number == BEGIN_SIGNAL)) // the harness itself has crashed
        __builtin_trap();
    bool goes_on = is_stepping && check_step(signal, context);
    is_stepping = true;
    while (!goes_on || !machine_prepare_step(context)) {
        start_afresh(context);
        goes_on = true;
    }
}

void stepper_set_up(void) {
    static char stack[256 * KIB];
    SUCCEEDS(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL));
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    const int signals[] = {BEGIN_SIGNAL, SIGTRAP, SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGSYS};
    for (size_t i = 0; i < COUNT(signals); i++)
        sigaddset(&action.sa_mask, signals[i]);
    for (size_t i = 0; i < COUNT(signals); i++)
        SUCCEEDS(sigaction(signals[i], &action, NULL));
    arena_create();
    forbid_foreign_system_calls();
}

void stepper_load(void) {
    arena_prepare(&run.program, thread_block_size);
    for (int i = 0; i < PLANTED_WORDS; i++) {
        uint32_t offset = hostile_offset(&run.program);
        arena_plant(offset, hostile_value(&run.program, arena.base));
    }
    // A form that the verifier fails to move then finds no memory.
    run.host.thread_block_offset = (int32_t)(MIB + 8 * below(1024));
    run.host.thread_block_offset *= one_in(2) ? 1 : -1;
    run.host.exclusive_memory = one_in(2);
    check_at(verify(&run.program, run.host, &run.verified), __LINE__, run.verified.message);
    memset(run.endings, 0, page_size_of(&run.program));
}

const char *stepper_run(void) {
    if (run.program.map_distance) { // ARM64 gets its words one at a time
        memcpy(arena.text, run.verified.text, X86_64_PAGE_SIZE);
        memcpy(arena.map, run.verified.map, X86_64_PAGE_SIZE);
    }
    next_start = retries_left = 0;
    if (!sigsetjmp(end_of_run, true))
        raise(BEGIN_SIGNAL);
    return verdict;
}
