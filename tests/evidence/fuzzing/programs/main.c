// Runs each random function from a known state, and prints the state that it leaves.
#include <setjmp.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

enum { ARENA_WORDS = 0x20000 / 8, LOCAL_WORDS = 512, STACK_SIZE = 4 << 20 };
#define COUNT(array) (sizeof(array) / sizeof *(array))

// run.s knows this layout.
struct state {
    uint64_t registers[32];
    uint64_t vectors[288];
};

extern uint64_t arena[ARENA_WORDS];
extern void *functions[];
extern const char by_person;
// The sets of registers to print. A compiler's function may leave anything in the others.
extern const uint32_t registers_of_person, registers_of_compiler;
void run(void *function, void *stack, int vector_size);

struct state state;
_Thread_local _Alignas(64) uint64_t local[LOCAL_WORDS];
_Thread_local void *target;
void *returns[32];
const uint64_t lanes[8] = {3, 1, 4, 15, 9, 2, 6, 5};

static sigjmp_buf after_fault;

static void leave_function(int number) {
    siglongjmp(after_fault, number);
}

static uint64_t mix(uint64_t value) {
    value *= 0x9e3779b97f4a7c15;
    return value ^ value >> 29;
}

static void fill(uint64_t *words, size_t count, uint64_t seed) {
    for (size_t i = 0; i < count; i++)
        words[i] = mix(seed + i + 1);
}

static uint64_t hash(const uint64_t *words, size_t count) {
    uint64_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum = mix(sum + words[i]);
    return sum;
}

// An instruction that this processor lacks, or a division by zero, is a result too.
static void catch_faults(void) {
    static char stack[1 << 16];
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    const int faults[] = {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGTRAP};
    struct sigaction action = {.sa_handler = leave_function, .sa_flags = SA_ONSTACK | SA_NODEFER};
    for (size_t i = 0; i < COUNT(faults); i++)
        sigaction(faults[i], &action, NULL);
}

static void try_function(int number, char *stack) {
    fill(state.registers, COUNT(state.registers), number);
    fill(state.vectors, COUNT(state.vectors), number + 100);
    fill(arena, ARENA_WORDS, number);
    fill(local, LOCAL_WORDS, number + 200);
    printf("function%d:", number);
    switch (sigsetjmp(after_fault, 0)) {
    case 0:
        break;
    case SIGILL:
        puts(" fault: illegal instruction");
        return;
    default:
        puts(" fault");
        return;
    }
#ifdef __x86_64__
    int vector_size = __builtin_cpu_supports("avx") ? 32 : 16;
    run(functions[number], stack, __builtin_cpu_supports("avx512bw") ? 64 : vector_size);
#else
    run(functions[number], stack, 0);
#endif
    printf(" data=%lx local=%lx vectors=%lx", hash(arena, ARENA_WORDS), hash(local, LOCAL_WORDS),
           hash(state.vectors, COUNT(state.vectors)));
    for (size_t i = 0; i < COUNT(state.registers); i++)
        if ((by_person ? registers_of_person : registers_of_compiler) >> i & 1)
            printf(" %zu=%lx", i, state.registers[i]);
    putchar('\n');
}

static char *map_at(void *address, size_t size) {
    int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
    if (mmap(address, size, PROT_READ | PROT_WRITE, flags, -1, 0) == MAP_FAILED)
        abort();
    return address;
}

int main(void) {
    map_at(arena, sizeof arena);
    // Nothing is mapped above the stack, so a probe there would fault. As 32 bits it is negative.
    char *stack = map_at((void *)0xb0000000, STACK_SIZE);
    catch_faults();
    for (int number = 0; functions[number]; number++)
        try_function(number, stack + STACK_SIZE);
}
