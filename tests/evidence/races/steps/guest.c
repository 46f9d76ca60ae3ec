// The program whose steps are interrupted. Each case does one thing in a window, with every
// register in use, and then checks that it went as it does undisturbed.
#include "../../../unix/guests/registers.h"
#include "protocol.h"

#include <sched.h>
#include <sys/utsname.h>

extern const char after_decoy[];

static volatile struct notice_board board;
static Registers before, after;

// Handlers ----------------------------------------------------------------------------------------

static void tamper(ucontext_t *context) {
    const uint64_t elsewhere = 0x1234UL << 32;
    PC_IN(context) ^= elsewhere;
    SP_IN(context) ^= elsewhere;
#ifdef __x86_64__
    FLAGS_IN(context) ^= ~0xcd5UL;
#else
    FLAGS_IN(context) ^= ~0xf0000000UL;
    GENERAL_IN(context)[12] = GENERAL_IN(context)[14] = GENERAL_IN(context)[15] = elsewhere;
#endif
}

static void forge(ucontext_t *context) {
    uint64_t *registers = GENERAL_IN(context);
    for (int i = 0; i < GENERAL_REGISTERS; i++)
        registers[i] = board.forged_value;
    SP_IN(context) = board.forged_value >> 32 << 32 | (SP_IN(context) & -16);
    PC_IN(context) = board.forged_value >> 32 << 32 | board.forged_pc;
    FLAGS_IN(context) = -1;
    board.has_forged = true;
}

static void on_signal(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    board.signals_handled++;
    Registers others = random_registers(2);
    churn(&others, &others, 1);
    if (board.kind == TAMPERED_FRAME)
        tamper(context);
    if (board.kind == FORGED_FRAME)
        forge(context);
}

// The window --------------------------------------------------------------------------------------

// After each call, since the next would hide that an interruption had been missed.
static inline void check_not_outrun(void) {
    if (board.was_struck && !board.signals_handled)
        board.has_outrun = true;
}

static void open_window_after(long call) {
    // Or else the frame of a case's own signal could go on top, and its handler run first.
    struct sigaction action = {
        .sa_sigaction = on_signal, .sa_flags = SA_SIGINFO | SA_ONSTACK, .sa_mask = set_of(SIGUSR2)};
    SUCCEEDS(sigaction(SIGUSR1, &action, NULL));
    board.forged_pc = (uintptr_t)churn;
    board.decoy = INSTRUCTION_ALIGNMENT == 1 ? (uintptr_t)after_decoy - 8 : 0;
    syscall(OPEN_WINDOW, &board, call);
    check_not_outrun();
}

static void open_window(void) {
    open_window_after(0);
}

static void close_window(void) {
    check_not_outrun();
    syscall(CLOSE_WINDOW);
}

static long call_in_window(long number, long first, long second, long third) {
    before = random_registers(1);
    before.general[CALL_NUMBER] = number;
    before.general[call_arguments[0]] = first;
    before.general[call_arguments[1]] = second;
    before.general[call_arguments[2]] = third;
    open_window();
    make_call(&before, &after);
    close_window();
    return check_kept_by_call(&before, &after);
}

// Guards ------------------------------------------------------------------------------------------

// churn() keeps the flags live, and so gets the guards that spare them. These get the others.
__attribute__((noinline)) static long on_a_moving_stack(long size, long (*function)(long)) {
    _Alignas(64) volatile long aligned[512];
    volatile long variable[size];
    aligned[0] = variable[0] = size;
    aligned[1] = variable[size - 1] = function(size);
#ifdef __x86_64__
    volatile long *to = variable, *from = aligned;
    __asm__ volatile("movsq" : "+D"(to), "+S"(from) : : "memory");
#endif
    return aligned[0] + 3 * aligned[1] + 5 * variable[0] + 7 * variable[size - 1];
}

static long triple(long value) {
    return 3 * value;
}

static long (*volatile next_function)(long) = triple;

__attribute__((noinline)) static long jump_onward(long value) {
    return next_function(value + 1);
}

static volatile long dispatched;

// On x86-64 no register is free at this jump table, since a return counts as reading all but %r11.
__attribute__((noinline)) static void dispatch_in_a_crowd(long which) {
#ifdef __x86_64__
    register long kept __asm__("r11") = which;
    __asm__ volatile("" : "+r"(kept));
#define ADD_IN_CASE(number)                                                                        \
    case number:                                                                                   \
        __asm__ volatile("addq $" #number ", %0" : "+r"(kept));                                    \
        break;
    switch (which) {
        ADD_IN_CASE(2) ADD_IN_CASE(3) ADD_IN_CASE(4) ADD_IN_CASE(5) ADD_IN_CASE(6) default : break;
    }
    dispatched = kept;
#else
    dispatched = 2 * which;
#endif
}

// If `share` makes `call`, the window opens there, so it has the first return of the new text.
static void pass_each_guard(long call, void (*share)(void)) {
    static long (*volatile function)(long) = jump_onward;
    static volatile long size = 5;
    static Registers expected;
    before = random_registers(1);
    churn(&before, &expected, 1);
    open_window_after(call);
    if (share)
        share();
    churn(&before, &after, 1);
    long result = on_a_moving_stack(size, function);
    dispatch_in_a_crowd(size);
    close_window();
    check_same_registers(&after, &expected);
    EQUAL(dispatched, 2 * size);
    EQUAL(result, on_a_moving_stack(size, function));
}

CASE(guards) {
    pass_each_guard(0, NULL);
}

static void start_a_thread(void) {
    start_thread(idle, NULL);
}

CASE(guards_beside_a_thread) {
    pass_each_guard(SYS_clone, start_a_thread);
}

static void share_memory(void) {
    map_shared(PAGE);
}

CASE(guards_with_shared_memory) {
    pass_each_guard(SYS_mmap, share_memory);
}

static void make_shared_memory_writable(void) {
    SUCCEEDS(mprotect(mmap(NULL, PAGE, PROT_READ, MAP_SHARED | MAP_ANONYMOUS, -1, 0), PAGE, RW));
}

CASE(guards_with_memory_made_writable) {
    pass_each_guard(SYS_mprotect, make_shared_memory_writable);
}

static void end_at_the_probe(int number) {
    (void)number;
    close_window();
    _exit(0);
}

// Until its probe faults, the stack pointer is in the slot below.
CASE(leaves_the_slot) {
    char stack[32 << 10];
    SUCCEEDS(sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL));
    handle(SIGSEGV, end_at_the_probe, SA_ONSTACK);
    open_window();
#ifdef __x86_64__
    __asm__ volatile("movq %0, %%rsp; subq $0x7f000, %%rsp; movq %0, (%%rsp)" : : "r"(0L));
#else
    __asm__ volatile("mov sp, %0; sub sp, sp, #0x7f000; str %0, [sp]" : : "r"(0L));
#endif
    abort();
}

// Transitions -------------------------------------------------------------------------------------

CASE(starts) {
}

CASE(exits) {
    open_window();
    _exit(0);
}

CASE(quick_call) {
    EQUAL(call_in_window(SYS_getpid, 0, 0, 0), 1);
}

// Each size takes another path through the runtime's copy.
CASE(copies) {
    static const char sent[31] = "neither lost nor sent two times";
    char received[2 * sizeof sent];
    struct utsname name;
    Pipe ends = new_pipe();
    open_window();
    long written = syscall(SYS_write, ends.writer, sent, sizeof sent);
    check_not_outrun();
    long named = syscall(SYS_uname, &name);
    check_not_outrun();
    long refused = syscall(SYS_uname, 0xe0000000);
#if WIDTH > 16 // so that the narrow guest stays without the class
    check_not_outrun();
    uint64_t flags, number = SYS_getppid;
    __asm__ volatile(
        "std; syscall; leaq -128(%%rsp), %%rsp; pushfq; popq %0; leaq 128(%%rsp), %%rsp;"
        "cld"
        : "=r"(flags), "+a"(number)
        :
        : "rcx", "r11");
    CHECK(flags & 0x400);
#endif
    close_window();
    CHECK(written == sizeof sent && named == 0 && refused == -1);
    CHECK(strcmp(name.sysname, "Linux") == 0);
    EQUAL(read(ends.reader, received, sizeof received), sizeof sent);
    CHECK(memcmp(received, sent, sizeof sent) == 0);
}

// The pipe holds "ab", so a read that was dropped or made twice shows.
CASE(host_call) {
    char bytes[2];
    EQUAL(call_in_window(SYS_read, STDIN_FILENO, (long)bytes, 1), 1);
    EQUAL(read(STDIN_FILENO, bytes + 1, 1), 1);
    CHECK(memcmp(bytes, "ab", 2) == 0);
}

CASE(switches_process) {
    pid_t child = FORK(for (;;) CAREFUL_CALL(3, sched_yield, 0));
    sched_yield();
    EQUAL(call_in_window(SYS_sched_yield, 0, 0, 0), 0);
    sched_yield();
    kill_and_reap(child);
}

static volatile int own_signals_handled;

static void on_own_signal(int number, siginfo_t *info, void *context) {
    (void)info;
    check_not_outrun();
    own_signals_handled++;
    if (number == SIGILL)
        PC_IN((ucontext_t *)context) = (uintptr_t)after_faulting;
}

CASE(signals_itself) {
    handle_with_context(SIGUSR2, on_own_signal, 0);
    EQUAL(call_in_window(SYS_kill, getpid(), SIGUSR2, 0), 0);
    EQUAL(own_signals_handled, 1);
}

CASE(faults) {
    handle_with_context(SIGILL, on_own_signal, 0);
    before = random_registers(1);
    open_window();
    fault_with(&before, &after);
    close_window();
    check_same_registers(&after, &before);
    EQUAL(own_signals_handled, 1);
}
