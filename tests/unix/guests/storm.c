// Switches, forks and signals change no register and no result.
#include "registers.h"

#include <alloca.h>
#include <fenv.h>
#include <setjmp.h>

CASE(fork_keeps_every_register) {
    for (uint64_t seed = 1; seed < 10; seed++) {
        pid_t child = (pid_t)CAREFUL_CALL(seed, clone, SIGCHLD);
        if (child == 0)
            _exit(0);
        EQUAL(reap(child), 0);
    }
}

static Pipe there, back;

static void *echo_carefully(void *unused) {
    char byte;
    for (uint64_t seed = 1000; CAREFUL_CALL(seed, read, there.reader, (long)&byte, 1) == 1; seed++)
        EQUAL(CAREFUL_CALL(~seed, write, back.writer, (long)&byte, 1), 1);
    return unused;
}

static void *echo_plainly(void *unused) {
    dup2(there.reader, STDIN_FILENO);
    dup2(back.writer, STDOUT_FILENO);
    SUCCEEDS(execl("plain", "plain", NULL));
    return unused;
}

static void converse(pid_t other) {
    char byte = 0;
    for (uint64_t seed = 1; seed < 200; seed++) {
        EQUAL(CAREFUL_CALL(seed, write, there.writer, (long)&byte, 1), 1);
        if (IS_SANDBOXED && seed % 2)
            call_and_compare(seed * 3, 0x8000, (long[6]){other}); // lfi_yield
        EQUAL(CAREFUL_CALL(seed * 5, read, back.reader, (long)&byte, 1), 1);
        EQUAL(CAREFUL_CALL(seed * 7, sched_yield, 0), 0);
    }
    close(there.writer);
}

CASE(switches_keep_every_register) {
    void *(*echoes[])(void *) = {echo_carefully, echo_plainly};
    EACH(echo, echoes) {
        there = new_pipe(), back = new_pipe();
        pid_t child = FORK((close(there.writer), (*echo)(NULL)));
        close(back.writer);
        converse(child);
        EQUAL(reap(child), 0);
    }
    there = new_pipe(), back = new_pipe();
    pthread_t thread = start_thread(echo_carefully, NULL);
    converse(0);
    join_thread(thread);
}

static Registers expected;

static void check_and_edit(int number, siginfo_t *info, void *pointer) {
    (void)info;
    ucontext_t *context = pointer;
    if (PC_IN(context) != (uint64_t)(number == SIGILL ? faulting : spinning))
        return;
    CHECK(fegetround() == FE_TONEAREST || INSTRUCTION_ALIGNMENT == 4); // ARM64 keeps its modes
    CHECK(SP_IN(context) > (uint64_t)context && SP_IN(context) - (uint64_t)context < MIB);
    CHECK(sigismember(&context->uc_sigmask, SIGUSR1));
    for (int i = 0; i < (int)COUNT(expected.general); i++) {
        if (general_in(context, i)) {
            EQUAL(*general_in(context, i), expected.general[i]);
            *general_in(context, i) = expected.general[i] *= 3;
        }
    }
    CHECK(memcmp(VECTORS_IN(context)[15], expected.vectors[15], 16) == 0);
    VECTORS_IN(context)[15][3] = ++expected.vectors[15][3];
    flip_carry(context, &expected);
    set_rounding_to_zero(context, &expected);
    sigaddset(&context->uc_sigmask, SIGUSR2);
    PC_IN(context) = (uint64_t)(number == SIGILL ? after_faulting : after_spinning);
    CAREFUL_CALL(number, getpid, 0);
}

CASE(handlers_read_and_edit_the_context) {
    handle_with_context(SIGILL, check_and_edit, 0);
    handle_with_context(SIGALRM, check_and_edit, 0);
    mask(SIG_BLOCK, SIGUSR1);
    tick_every(2000);
    for (uint64_t seed = 1; seed < 10; seed++) {
        Registers before = expected = random_registers(seed), after = {0};
        mask(SIG_UNBLOCK, SIGUSR2);
        (seed % 2 ? fault_with : spin_with)(&before, &after);
        check_same_registers(&after, &expected);
        CHECK(is_blocked(SIGUSR2));
    }
}

static volatile int disturbances;

static void disturb_registers(int number) {
    CAREFUL_CALL(number, getpid, 0);
    if (++disturbances == 3)
        send_byte(there.writer);
}

CASE(handlers_and_restarts_keep_every_register) {
    there = new_pipe();
    handle(SIGALRM, disturb_registers, SA_RESTART);
    EQUAL(CAREFUL_CALL(1, kill, getpid(), SIGALRM), 0);
    tick_every(2000);
    EQUAL(CAREFUL_CALL(2, read, there.reader, (long)&(char){0}, 1), 1);
    EQUAL(CAREFUL_CALL(3, nanosleep, (long)&(struct timespec){.tv_sec = 1000}), -EINTR);
}

// Computations. Each gives the same result whenever it runs.

static volatile uint64_t one = 1;

static uint64_t hash_of(const void *bytes, size_t size) {
    uint64_t hash = 0;
    for (size_t i = 0; i < size; i++)
        hash = hash * 1099511628211 + ((const uint8_t *)bytes)[i];
    return hash;
}

__attribute__((noinline)) static uint64_t fibonacci(uint64_t n) {
    return n < 2 ? n : fibonacci(n - 1) * one + fibonacci(n - 2) * one;
}

static uint64_t calls(void) {
    return fibonacci(16 * one);
}

static uint64_t twice(uint64_t x) {
    return 2 * x + 1;
}

static uint64_t rotated(uint64_t x) {
    return x << 7 | x >> 57;
}

static uint64_t indirect_jumps(void) {
    static uint64_t (*volatile functions[])(uint64_t) = {twice, rotated};
    static const void *const labels[] = {&&call, &&multiply, &&choose, &&call};
    uint64_t x = one;
    for (int i = 0; i < 1000; i++) {
        goto *labels[(x >> 9) % 4];
    call:
        x = functions[x >> 3 & 1](x) + i;
        continue;
    multiply:
        x *= 0x9e3779b97f4a7c15;
    choose:
        // clang-format off
        switch (x % 7) {
        case 0: x += 11; break;
        case 1: x ^= x >> 5; break;
        case 2: x = ~x; break;
        case 3: x -= i; break;
        case 4: x *= 5; break;
        default: x += x << 9;
        }
        // clang-format on
    }
    return x;
}

__attribute__((noinline)) static uint64_t nest_frames(uint64_t depth) {
    size_t size = depth * 997 % 9000 + 1;
    volatile uint8_t *block = alloca(size), aligned[300] __attribute__((aligned(256)));
    block[0] = block[size - 1] = aligned[depth] = (uint8_t)depth;
    uint64_t sum = depth ? nest_frames(depth - 1) : 0;
    for (uint64_t i = 1; i < 5; i++) {
        volatile uint64_t array[i * one];
        array[i - 1] = sum;
        sum += array[i - 1];
    }
    return sum + block[0] + block[size - 1] + aligned[depth];
}

static uint64_t stack_frames(void) {
    return nest_frames(100 * one);
}

static uint64_t strings(void) {
    char from[5000], to[5000];
    uint64_t sum = 0;
    for (size_t size = one; size < sizeof from - 9; size = size * 3 / 2 + 1) {
        memset(from, (int)size | 1, size);
        from[size] = 0;
        memcpy(to, from, size + 1);
        memmove(to + 3, to, size + 1);
        sum = sum * 31 + strlen(to) + (memcmp(to + 3, from, size) == 0);
    }
    return sum;
}

static uint64_t floating_point(void) {
    fesetround(FE_UPWARD);
    long double sum = 0;
    typedef double Vector __attribute__((vector_size(64)));
    Vector vector = {1, 2, 3, 4, 5, 6, 7, (double)one};
    for (int i = 1; i < 300; i++) {
        sum += (long double)one / i;
        vector = vector / 1.0001 + (double)sum;
    }
    volatile Vector result = vector;
    fesetround(FE_TONEAREST);
    return hash_of((void *)&result, sizeof result);
}

static uint64_t long_jumps(void) {
    jmp_buf start;
    volatile uint64_t sum = 0, count = 0;
    sum += setjmp(start);
    if (++count < 200)
        longjmp(start, (int)count);
    return sum;
}

static uint64_t runtime_calls(void) {
    uint64_t sum = 0;
    for (uint64_t seed = 1; seed < 4; seed++)
        sum += CAREFUL_CALL(seed, close, -1);
    for (int i = 0; i < 200; i++)
        sum += getuid() + syscall(SYS_gettid) - gettid();
    return sum;
}

static uint64_t every_register(void) {
    Registers before = random_registers(one), after = {0};
    churn(&before, &after, 2000);
    return hash_of(&after, sizeof after);
}

#define NAMED(function) {#function, function}
static const struct {
    const char *name;
    uint64_t (*run)(void);
} computations[] = {NAMED(calls),         NAMED(indirect_jumps), NAMED(stack_frames),
                    NAMED(strings),       NAMED(floating_point), NAMED(long_jumps),
                    NAMED(runtime_calls), NAMED(every_register)};

// The storm. The timer fires as soon as lets the program get on, however slow the machine is.

static atomic_long strikes;

// It lasts for a number of strikes. On a busy machine, where they come slowly, it takes fewer.
typedef struct {
    long least, most, deadline;
} Spell;

static Spell new_spell(long count) {
    count *= setting("STORM", 1);
    return (Spell){strikes + 5, strikes + count, nanoseconds_now() + count * MILLISECOND / 10};
}

static bool lasts(Spell spell) {
    return strikes < spell.least || (strikes < spell.most && nanoseconds_now() < spell.deadline);
}

static void strike_again(const ucontext_t *context) {
    static uint64_t last_state, microseconds = 20;
    uint64_t state = hash_of(GENERAL_IN(context), GENERAL_REGISTERS * 8) + PC_IN(context);
    microseconds = state == last_state ? microseconds * 2 : microseconds * 7 / 8 + 1;
    microseconds = microseconds < 20000 ? microseconds : 20000;
    last_state = state;
    strikes++;
    ualarm(microseconds, 0);
}

// Uses every register, and every word of the thread block.
static void make_a_mess(void) {
    Registers before = random_registers(strikes + 1), after = {0};
    churn(&before, &after, 1);
}

static void strike(int number, siginfo_t *info, void *context) {
    (void)info;
    make_a_mess();
    if (number == SIGALRM && strikes % 16 == 0)
        raise(SIGUSR1);
    if (number == SIGALRM)
        strike_again(context);
}

static void weather(void (*handler)(int, siginfo_t *, void *), int flags, long count) {
    uint64_t results[COUNT(computations)];
    for (size_t i = 0; i < COUNT(computations); i++)
        results[i] = computations[i].run();
    handle_with_context(SIGALRM, handler, flags);
    handle_with_context(SIGUSR1, strike, 0);
    ualarm(1, 0);
    for (size_t i = 0; i < COUNT(computations); i++)
        for (Spell spell = new_spell(count); lasts(spell);)
            check_at(computations[i].run() == results[i], __LINE__, computations[i].name);
    mask(SIG_BLOCK, SIGALRM);
}

CASE(a_storm) {
    weather(strike, 0, 1000);
}

// On x86-64 a thread changes how returns are made.
CASE(a_storm_with_threads_on_a_signal_stack) {
    mask(SIG_BLOCK, SIGALRM);
    start_thread(idle, NULL);
    mask(SIG_UNBLOCK, SIGALRM);
    use_signal_stack();
    weather(strike, SA_ONSTACK, 400);
}

// The handler's thread must then resume, wherever it was, in the new kind of text.
static void start_a_thread_at_last(int number, siginfo_t *info, void *context) {
    if (strikes == 3)
        start_thread(idle, NULL);
    strike(number, info, context);
}

CASE(a_handler_starts_the_first_thread) {
    uint64_t results[] = {calls(), every_register()};
    handle_with_context(SIGALRM, start_a_thread_at_last, 0);
    handle_with_context(SIGUSR1, strike, 0);
    for (long round = rounds(40); round > 0; round--) {
        IN_CHILD({
            for (ualarm(50, 0); strikes < 6;)
                EQUAL(round % 2 ? every_register() : calls(), results[round % 2]);
        });
    }
}

static volatile bool is_child;

static void strike_and_fork(int number, siginfo_t *info, void *context) {
    pid_t child = fork();
    is_child = child == 0;
    if (!is_child) {
        EQUAL(reap(child), 0);
        strike(number, info, context);
    }
}

// Each child takes up the computation where the signal stopped its parent, in another slot.
CASE(a_storm_of_forks) {
    uint64_t results[] = {calls(), every_register(), stack_frames()};
    handle_with_context(SIGALRM, strike_and_fork, 0);
    handle_with_context(SIGUSR1, strike, 0);
    ualarm(50, 0);
    for (Spell spell = new_spell(2000); lasts(spell) && !is_child;) {
        EQUAL(calls(), results[0]);
        EQUAL(every_register(), results[1]);
        EQUAL(stack_frames(), results[2]);
    }
    if (is_child)
        _exit(0);
    mask(SIG_BLOCK, SIGALRM);
}

static void check_for_host_addresses(int number, siginfo_t *info, void *pointer) {
    (void)number, (void)info;
    const ucontext_t *context = pointer;
    bool is_calling =
        PC_IN(context) >= (uint64_t)calling && PC_IN(context) < (uint64_t)after_calling;
    for (int i = 0; i < GENERAL_REGISTERS && is_calling; i++) {
        uint64_t slot = GENERAL_IN(context)[i] >> 32;
        CHECK(slot == 0 || slot == own_base() >> 32);
    }
    strike_again(context);
}

// On ARM64 a register holds a host address for one instruction of each call.
SANDBOX_CASE(a_storm_over_calls_shows_nothing_of_the_host) {
    Registers before = {0}, after;
    make_loadable(&before);
    handle_with_context(SIGALRM, check_for_host_addresses, 0);
    ualarm(50, 0);
    for (Spell spell = new_spell(2000); lasts(spell);)
        call_often(&before, &after, 100);
    mask(SIG_BLOCK, SIGALRM);
}

// Two threads of the program's own making, which a handler switches. So frames are returned from
// in another order than they were made in.
static jmp_buf fibers[2];
static volatile int fiber;

static void switch_fibers(int number, siginfo_t *info, void *context) {
    if (setjmp(fibers[fiber]) == 0)
        longjmp(fibers[fiber ^= 1], 1);
    strike(number, info, context);
}

static void second_fiber(int number) {
    Registers before = random_registers(number), first = {0};
    churn(&before, &first, 100);
    if (setjmp(fibers[1]) == 0)
        longjmp(fibers[0], 1);
    ualarm(50, 0);
    mask(SIG_UNBLOCK, SIGALRM);
    for (;;) {
        Registers after = {0};
        churn(&before, &after, 100);
        check_same_registers(&after, &first);
    }
}

CASE(a_storm_that_switches_stacks) {
    use_signal_stack();
    handle(SIGUSR2, second_fiber, SA_ONSTACK);
    if (setjmp(fibers[0]) == 0)
        raise(SIGUSR2);
    SUCCEEDS(sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL));
    weather(switch_fibers, 0, 300);
}
