// What a stores-only program gets from the runtime, where that differs from what a full one gets.
#include "../runtime/cases.h"

#include <setjmp.h>
#include <spawn.h>
#include <sys/auxv.h>
#include <sys/random.h>

static bool is_in_slot(const volatile void *pointer) {
    return (uintptr_t)pointer >> 32 == (uintptr_t)&is_in_slot >> 32;
}

CASE(starts_with_real_addresses) {
    int local = 0;
    CHECK((uintptr_t)&local >> 32 != 0 && is_in_slot(&local));
    CHECK(is_in_slot(command_line[0]) && strstr(command_line[0], "calls"));
    const unsigned long entries[] = {AT_PHDR, AT_ENTRY, AT_RANDOM, AT_PLATFORM};
    EACH(entry, entries)
    EQUAL(getauxval(*entry) >> 32, (uintptr_t)&local >> 32);
}

CASE(maps_and_moves_pages) {
    char *pages = mmap(NULL, 3 * PAGE, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(is_in_slot(pages));
    strcpy(pages, "kept");
    CHECK(mmap(pages + PAGE, PAGE, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) ==
          pages + PAGE);
    char *moved = mremap(pages, PAGE, 4 * PAGE, MREMAP_MAYMOVE);
    CHECK(is_in_slot(moved) && moved != pages && strcmp(moved, "kept") == 0);
    CHECK(mremap(moved, 4 * PAGE, 2 * PAGE, 0) == moved);
    SUCCEEDS(mprotect(moved, PAGE, PROT_READ));
    FAILS(getrandom(moved, 1, 0), EFAULT);
    SUCCEEDS(munmap(moved, 2 * PAGE));
}

CASE(cannot_name_a_neighbour_in_a_call) {
    char *page = mmap(NULL, PAGE, RW, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    const long distances[] = {1L << 32, -(1L << 32)};
    EACH(distance, distances) {
        FAILS(getrandom(page + *distance, 1, 0), EFAULT);
        FAILS(write(STDERR_FILENO, page + *distance, 1), EFAULT);
        FAILS(munmap(page + *distance, PAGE), EINVAL);
        FAILS(mprotect(page + *distance, PAGE, PROT_READ), ENOMEM);
    }
}

static sigjmp_buf recovery;
static void *volatile fault_address;
static char *alternate_stack;
enum { STACK_SIZE = 1 << 17 };

static void on_signal(int number, siginfo_t *info, void *context) {
    stack_t stack;
    SUCCEEDS(sigaltstack(NULL, &stack));
    CHECK(stack.ss_flags == SS_ONSTACK && stack.ss_sp == alternate_stack);
    CHECK((uintptr_t)context - (uintptr_t)alternate_stack < STACK_SIZE && is_in_slot(info));
    EQUAL(info->si_signo, number);
    fault_address = info->si_addr;
    if (number == SIGSEGV)
        siglongjmp(recovery, 1);
}

static void *address_of_fault(volatile char *place, bool is_store) {
    if (sigsetjmp(recovery, true))
        return fault_address;
    if (is_store)
        *place = 1;
    else
        (void)*place;
    exit(1);
}

CASE(handles_signals) {
    alternate_stack = malloc(STACK_SIZE);
    SUCCEEDS(sigaltstack(&(stack_t){.ss_sp = alternate_stack, .ss_size = STACK_SIZE}, NULL));
    struct sigaction action = {.sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    SUCCEEDS(sigaction(SIGUSR1, &action, NULL));
    SUCCEEDS(sigaction(SIGSEGV, &action, NULL));
    SUCCEEDS(raise(SIGUSR1));
    char *page = mmap(NULL, PAGE, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    char *neighbours_edge = page - (uint32_t)(uintptr_t)page - 8;
    char *const places[] = {page + 1, (char *)16};
    EACH(place, places) {
        CHECK(address_of_fault(*place, false) == *place);
        CHECK(address_of_fault(*place, true) == *place);
    }
    CHECK(address_of_fault(neighbours_edge, false) == neighbours_edge);
}

static void expect_alternate_stack(int number) {
    stack_t stack;
    CHECK(number == SIGUSR1 && sigaltstack(NULL, &stack) == 0 && stack.ss_flags == SS_ONSTACK);
}

CASE(takes_a_bare_offset_too) {
    char *stack = malloc(STACK_SIZE);
    stack -= (uintptr_t)stack >> 32 << 32;
    SUCCEEDS(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = STACK_SIZE}, NULL));
    SUCCEEDS(sigaction(
        SIGUSR1, &(struct sigaction){.sa_handler = expect_alternate_stack, .sa_flags = SA_ONSTACK},
        NULL));
    SUCCEEDS(raise(SIGUSR1));
}

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local long own = 3;
static long total;

static void *count(void *result) {
    for (int i = 0; i < 1000; i++) {
        pthread_mutex_lock(&lock);
        total += own;
        sched_yield();
        pthread_mutex_unlock(&lock);
    }
    return is_in_slot(&own) ? result : NULL;
}

CASE(runs_threads) {
    pthread_t threads[] = {start_thread(count, &total), start_thread(count, &total)};
    EACH(thread, threads)
    CHECK(join_thread(*thread) == &total);
    EQUAL(total, 6000);
}

CASE(spawns_but_cannot_fork) {
    FAILS(fork(), ENOSYS);
    pid_t child;
    char *arguments[] = {command_line[0], "starts_with_real_addresses", NULL};
    EQUAL(posix_spawn(&child, command_line[0], NULL, NULL, arguments, environ), 0);
    EQUAL(reap(child), 0);
}
