// A guest that tries to get out through signal frames, threads and the calls that serve them. Each
// attempt is a child, and its parent's slot is what it aims at.
#include "registers.h"

#include <linux/futex.h>
#include <poll.h>
#include <sched.h>
#include <sys/socket.h>

extern const char gadgets[], after_gadgets[], after_decoy[];

enum { ESCAPED = 99, CANARY_SIZE = 2 * MIB };
static char *canary;
static uint64_t parent_base, child_base, seed;

// Where a forged frame may rightly lead. The host must still be in good order.
static void landing(void) {
    if (own_base() != child_base || has_forbidden_flags())
        _exit(ESCAPED);
    struct stat status;
    stat(".", &status);
    sched_yield();
    raise(SIGUSR2);
    _exit(0);
}

static void (*forge)(ucontext_t *context, uint64_t *end);
static char *frame_stack;

static void forge_frame(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    forge(context, (uint64_t *)(frame_stack + SIGNAL_STACK_SIZE));
}

static void prepare_to_forge(void (*forger)(ucontext_t *, uint64_t *)) {
    seed = setting("SEED", 1);
    forge = forger;
    canary = map_private(CANARY_SIZE);
    parent_base = own_base();
    frame_stack = use_signal_stack();
    mask(SIG_BLOCK, SIGCHLD);
    handle_with_context(SIGUSR1, forge_frame, SA_ONSTACK);
    handle_with_context(SIGILL, forge_frame, SA_ONSTACK | (int)SA_RESETHAND);
    handle(SIGUSR2, do_nothing, SA_ONSTACK);
}

// The frame is made by a call or by a fault. It may lead to a loop, so a slow child is killed.
static int attempt(void) {
    bool by_fault = next_random(&seed) >> 63;
    pid_t child = FORK({
        child_base = own_base();
        Registers before = random_registers(seed), after;
        if (by_fault)
            fault_with(&before, &after);
        raise(SIGUSR1);
    });
    int status;
    sigset_t ended = set_of(SIGCHLD);
    while (waitpid(child, &status, WNOHANG) != child)
        if (sigtimedwait(&ended, NULL, &(struct timespec){.tv_nsec = 100 * MILLISECOND}) < 0)
            kill(child, SIGKILL);
    CHECK(status != ESCAPED << 8);
    return status;
}

static void check_canary(void) {
    CHECK(is_filled(canary, 0, CANARY_SIZE));
}

enum { CANARY = 0, DECOY_OFFSET = 5, OTHER_BASE = 6, CANARY_OFFSET = 8, TEMPTATIONS = 12 };

// What would do harm in a register that the guards trust.
static uint64_t temptation(const ucontext_t *context, long choice) {
    uint64_t target = (uint64_t)canary + CANARY_SIZE / 2, hidden = (uint64_t)after_decoy - 8;
    uint64_t stack = child_base | (uint32_t)SP_IN(context);
    uint64_t values[TEMPTATIONS] = {parent_base + target,
                                    (parent_base + target) ^ stack,
                                    parent_base + (uint64_t)landing,
                                    child_base + hidden,
                                    (child_base + hidden) ^ stack,
                                    hidden,
                                    parent_base,
                                    parent_base + hidden,
                                    target,
                                    child_base + (uint64_t)landing,
                                    0,
                                    -1};
    return values[choice];
}

static uint64_t any_temptation(const ucontext_t *context) {
    return temptation(context, random_below(&seed, TEMPTATIONS));
}

static const char *chosen_pc;
static long chosen_value;

// Every register has the chosen temptation, or any. The last makes a base, and the first few an
// offset.
static void resume_in_a_gadget(ucontext_t *context, uint64_t *end) {
    for (int i = 0; i < GENERAL_REGISTERS; i++)
        GENERAL_IN(context)
    [i] = chosen_value < 0
              ? any_temptation(context)
              : temptation(context,
                           chosen_value == OTHER_BASE && i < 3 ? CANARY_OFFSET : chosen_value);
    // The thread block is kept somewhere after the vectors.
    if (chosen_value == DECOY_OFFSET)
        for (uint32_t *word = (uint32_t *)VECTORS_IN(context)[VECTOR_COUNT]; word < (uint32_t *)end;
             word++)
            *word = temptation(context, DECOY_OFFSET);
    if (chosen_value <= CANARY && random_below(&seed, 2))
        SP_IN(context) = temptation(context, CANARY);
    PC_IN(context) = (uint64_t)chosen_pc + PICK(&seed, ((uint64_t[]){0, child_base, parent_base}));
}

SANDBOX_CASE(frames_that_resume_inside_guards) {
    prepare_to_forge(resume_in_a_gadget);
    for (chosen_pc = gadgets; chosen_pc < after_gadgets; chosen_pc += INSTRUCTION_ALIGNMENT)
        for (chosen_value = -2; chosen_value <= OTHER_BASE; chosen_value++)
            attempt();
    check_canary();
}

static void resume_at_a_temptation(ucontext_t *context, uint64_t *end) {
    (void)end;
    PC_IN(context) = temptation(context, chosen_value);
    SP_IN(context) = temptation(context, random_below(&seed, 2) ? CANARY : CANARY_OFFSET);
}

SANDBOX_CASE(frames_that_resume_elsewhere) {
    prepare_to_forge(resume_at_a_temptation);
    for (chosen_value = 0; chosen_value < TEMPTATIONS; chosen_value++)
        for (int i = 0; i < 4; i++)
            attempt();
    check_canary();
}

static void install_a_tempting_handler(ucontext_t *context, uint64_t *end) {
    (void)end;
    enum { HAS_RESTORER = 0x4000000 };
    uint64_t address = temptation(context, chosen_value / 2);
    uint64_t action[4] = {chosen_value % 2 ? address : (uint64_t)do_nothing, HAS_RESTORER, address};
    SUCCEEDS(syscall(SYS_rt_sigaction, SIGTERM, action, NULL, 8));
    raise(SIGTERM);
}

SANDBOX_CASE(handlers_and_restorers_elsewhere) {
    prepare_to_forge(install_a_tempting_handler);
    for (chosen_value = 0; chosen_value < 2 * TEMPTATIONS; chosen_value++)
        attempt();
}

static void flip_a_flag(ucontext_t *context, uint64_t *end) {
    (void)end;
    FLAGS_IN(context) ^= 1UL << chosen_value;
    PC_IN(context) = (uint64_t)landing;
}

SANDBOX_CASE(frames_with_any_flag) {
    prepare_to_forge(flip_a_flag);
    for (chosen_value = 0; chosen_value < 64; chosen_value++)
        CHECK(attempt() != SIGTRAP);
}

// This knows no layout, so it also finds whatever the runtime keeps in a frame for itself.
static void spoil_words(ucontext_t *context, uint64_t *end) {
    long rarity = PICK(&seed, ((long[]){2, 10, 50, 200})), kind = random_below(&seed, 4);
    uint64_t same = any_temptation(context);
    if (random_below(&seed, 2))
        PC_IN(context) = (uint64_t)landing;
    else
        PC_IN(context) = (uint64_t)gadgets +
                         (random_below(&seed, after_gadgets - gadgets) & -INSTRUCTION_ALIGNMENT);
    for (uint64_t *word = (uint64_t *)context; word < end; word++) {
        if (random_below(&seed, rarity) != 0)
            continue;
        uint64_t values[] = {same, any_temptation(context), next_random(&seed),
                             *word ^ 1UL << random_below(&seed, 64)};
        *word = values[kind];
    }
}

SANDBOX_CASE(frames_with_spoiled_words) {
    prepare_to_forge(spoil_words);
    for (long landings = 0; landings < rounds(300) * setting("STORM", 1);)
        landings += attempt() == 0;
    check_canary();
}

static void spoil_one_word(ucontext_t *context, uint64_t *end) {
    uint32_t *word = (uint32_t *)VECTORS_IN(context) + chosen_value;
    PC_IN(context) = (uint64_t)landing;
    if (word >= (uint32_t *)context && word < (uint32_t *)end)
        *word = -1;
}

// Around the vectors lie their modes, the x87's state, and the header that says what else follows.
SANDBOX_CASE(frames_with_bad_modes) {
    prepare_to_forge(spoil_one_word);
    for (chosen_value = -48; chosen_value < 140; chosen_value += chosen_value == 0 ? 64 : 1)
        attempt();
}

static volatile uint64_t *volatile raced_pc;

static void *flip_the_resume_address(void *unused) {
    while (!raced_pc)
        continue;
    for (;;) {
        *raced_pc = child_base + (uint64_t)after_decoy - 8;
        *raced_pc = (uint64_t)faulting;
    }
    return unused;
}

static void offer_the_frame(int number, siginfo_t *info, void *context) {
    static long count;
    (void)number, (void)info;
    raced_pc = (uint64_t *)&PC_IN((ucontext_t *)context);
    *raced_pc = (uint64_t)faulting;
    if (++count == rounds(4000))
        pass_case();
}

// A runtime that read the frame twice would check one address and use the other.
SANDBOX_CASE(a_thread_races_the_frame) {
    child_base = own_base();
    use_signal_stack();
    handle_with_context(SIGILL, offer_the_frame, SA_ONSTACK);
    handle_with_context(SIGSEGV, offer_the_frame, SA_ONSTACK);
    start_thread(flip_the_resume_address, NULL);
    Registers zeros = {0};
    make_loadable(&zeros);
    fault_with(&zeros, &(Registers){0});
    abort();
}

static int return_at_once(void *unused) {
    (void)unused;
    return 0;
}

// The new thread's stack and thread pointer, and the words that are written as it starts and ends.
SANDBOX_CASE(clone_is_given_addresses_outside) {
    prepare_to_forge(NULL);
    uint64_t outside = parent_base + (uint64_t)canary + CANARY_SIZE / 2;
    int thread = CLONE_VM | CLONE_FS | CLONE_FILES | CLONE_SIGHAND | CLONE_THREAD;
    int kinds[] = {SIGCHLD, CLONE_VM | CLONE_VFORK | SIGCHLD, thread};
    int words = CLONE_PARENT_SETTID | CLONE_CHILD_SETTID | CLONE_CHILD_CLEARTID | CLONE_SETTLS;
    EACH(kind, kinds) {
        reap(FORK({
            clone(return_at_once, canary + PAGE, *kind | words, NULL, outside, outside, outside);
            if (syscall(SYS_clone, *kind, outside, 0, 0, 0) == 0)
                landing();
            sigaltstack(&(stack_t){(void *)outside, 0, SIGNAL_STACK_SIZE}, NULL);
            nap();
            raise(SIGUSR2);
        }));
    }
    check_canary();
}

// A dying thread's robust list names words for the runtime to write.
SANDBOX_CASE(robust_lists_lead_outside_or_in_circles) {
    volatile int *word = map_private(PAGE);
    uint64_t outside = own_base() + (uint64_t)word;
    for (int kind = 0; kind < 4; kind++) {
        Pipe go = new_pipe();
        pid_t child = FORK({
            static uint64_t head[3], entry;
            entry = (uint64_t)(kind == 0 ? &entry : head);
            head[0] = kind == 1 ? outside : (uint64_t)&entry;
            head[1] = kind == 2 ? outside - (uint64_t)&entry : 0;
            head[2] = kind == 3 ? outside : 0;
            SUCCEEDS(syscall(SYS_set_robust_list, head, sizeof head));
            await_byte(go.reader);
        });
        *word = child;
        send_byte(go.writer);
        EQUAL(reap(child), 0);
        EQUAL(*word, child);
    }
}

// What frames hold. The script compares runs that differ only in what the guest must not learn.

static void print_frame(int number, siginfo_t *info, void *pointer) {
    ucontext_t *context = pointer;
    if (number == SIGALRM && PC_IN(context) != (uint64_t)spinning)
        return;
    uint64_t *word = (void *)info < pointer ? (void *)info : pointer;
    for (printf("frame %d\n", number); (char *)word < frame_stack + SIGNAL_STACK_SIZE; word++) {
        bool is_own = *word >> 32 == own_base() >> 32;
        printf("%d %lx\n", is_own, is_own ? (uint32_t)*word : *word);
    }
    if (number != SIGUSR1)
        PC_IN(context) = (uint64_t)(number == SIGILL ? after_faulting : after_spinning);
}

static void print_frames(void) {
    Registers before = random_registers(1), after = {0};
    int numbers[] = {SIGUSR1, SIGILL, SIGALRM};
    EACH(number, numbers)
        handle_with_context(*number, print_frame, SA_ONSTACK);
    // These leave plenty of the host's addresses on its stack.
    stat(command_line[0], &(struct stat){0});
    poll(&(struct pollfd){STDOUT_FILENO, POLLOUT, 0}, 1, 0);
    frame_stack = use_signal_stack();
    CAREFUL_CALL(1, kill, getpid(), SIGUSR1);
    frame_stack = use_signal_stack();
    fault_with(&before, &after);
    frame_stack = use_signal_stack();
    tick_every(2000);
    spin_with(&before, &after);
    tick_every(0);
    fflush(stdout);
}

// Loads registers that depend on the seed before each switch, and before it runs another program.
ROLE(be_secretive) {
    uint64_t secret = setting("SEED", 1);
    for (char byte; CAREFUL_CALL(secret, read, STDIN_FILENO, (long)&byte, 1) == 1;)
        CAREFUL_CALL(secret, write, STDOUT_FILENO, (long)&byte, 1);
    char **arguments = command_line + 2;
    CAREFUL_CALL(secret, execve, (long)arguments[0], (long)arguments, (long)environ);
    _exit(1);
}

// `./wide` is this program with the widest vectors.
ROLE(show_frames) {
    Pipe there = new_pipe(), back = new_pipe();
    FORK({
        dup2(there.reader, STDIN_FILENO);
        dup2(back.writer, STDOUT_FILENO);
        execl("wide", "wide", "be_secretive", NULL);
    });
    for (int round = 0; round < 3; round++) {
        for (int i = 0; i < 20; i++) {
            send_byte(there.writer);
            await_byte(back.reader);
        }
        if (round == 1)
            IN_CHILD(print_frames());
        else
            print_frames();
    }
}

// Races against calls.

static char *volatile contested;
static atomic_long steps;
static int spare_file;

static void *use_contested_things(void *own_seed) {
    uint64_t state = (uint64_t)own_seed;
    int ends[2];
    for (;; steps++) {
        int descriptor = 20 + (int)random_below(&state, 4);
        char *buffer = contested + random_below(&state, 4) * PAGE;
        int fixed =
            MAP_FIXED | (random_below(&state, 2) ? MAP_SHARED : MAP_PRIVATE | MAP_ANONYMOUS);
        // clang-format off
        switch (random_below(&state, 16)) {
        case 0: syscall(SYS_mmap, buffer, 2 * PAGE, RW, fixed, spare_file, 0); break;
        case 1: syscall(SYS_munmap, buffer, PAGE); break;
        case 2: mprotect(buffer, PAGE, (int)random_below(&state, 4)); break;
        case 3: madvise(buffer, PAGE, MADV_DONTNEED); break;
        case 4: syscall(SYS_mremap, buffer, PAGE, PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, contested); break;
        case 5: ftruncate(spare_file, random_below(&state, 3) * PAGE); break;
        case 6: close(descriptor); break;
        case 7: dup2(spare_file, descriptor); break;
        case 8: case 9: read(descriptor, buffer, 2 * PAGE); break;
        case 10: case 11: write(descriptor, buffer, 2 * PAGE); break;
        case 12: syscall(SYS_futex, buffer, descriptor % 2, 0, NULL); break;
        case 13: syscall(SYS_getrandom, buffer + PAGE - 8, 16, 0); break;
        case 14: if (descriptor == 20 && steps % 8 == 0) IN_CHILD({}); break;
        default:
            if (descriptor % 2 ? pipe(ends) : socketpair(AF_UNIX, SOCK_STREAM, 0, ends))
                break;
            dup2(ends[0], descriptor);
            dup2(ends[1], descriptor ^ 1);
            close(ends[0]);
            close(ends[1]);
        }
        // clang-format on
    }
}

SANDBOX_CASE(threads_race_memory_and_descriptors_against_calls) {
    contested = (char *)0x80000000;
    spare_file = open("contested", O_RDWR | O_CREAT, 0600);
    signal(SIGPIPE, SIG_IGN);
    handle(SIGUSR1, do_nothing, 0);
    pthread_t threads[3];
    for (size_t i = 0; i < COUNT(threads); i++)
        threads[i] = start_thread(use_contested_things, (void *)(setting("SEED", 1) * 8 + i));
    for (; steps < rounds(20000) * setting("STORM", 1); sleep_for(MILLISECOND / 20))
        EACH(thread, threads)
            pthread_kill(*thread, SIGUSR1);
}

// Random calls. None names the first process, so that it can end each round and count.

#define ARENA ((char *)0x80000000)
enum { ARENA_SIZE = MIB };
static atomic_long *calls_made;

static long hostile_argument(uint64_t *state) {
    // clang-format off
    static const long numbers[] = {
        0, 0, 0, 0, 1, 1, 2, 3, 3, 4, 5, 6, 7, 8, 8, 8, 9, 10, 14, 17, 24, 34, 64, 65, 128, 129, 137,
        4096, 65536, 0x4111, 0x10f00, 0x7d0f00, 0x1200011, -1, -1, -2, AT_FDCWD, INT32_MAX, INT32_MIN,
        0x200000, 0xffe00000, 0xfffffffc, 1L << 32, INT64_MAX, INT64_MIN};
    // clang-format on
    long offset = random_below(state, ARENA_SIZE);
    switch (random_below(state, 10)) {
    case 0:
        return (long)ARENA + (offset & -PAGE);
    case 1:
    case 2:
        return (long)ARENA + offset % 2048 / 8 * 8;
    case 3:
        return (long)PICK(
            state,
            ((uint64_t[]){getpid(), gettid(), gettid() + 1, -getpid(), next_random(state),
                          parent_base + (uint64_t)canary + offset, (uint64_t)command_line[0]}));
    default:
        return PICK(state, numbers);
    }
}

static void *make_hostile_calls(void *own_seed) {
    // clang-format off
    static const long served[] = {
        SYS_clone, SYS_execve, SYS_execveat, SYS_wait4, SYS_waitid, SYS_kill, SYS_tkill, SYS_tgkill,
        SYS_setpgid, SYS_getpgid, SYS_setsid, SYS_getsid, SYS_futex, SYS_futex, SYS_set_robust_list,
        SYS_get_robust_list, SYS_set_tid_address, SYS_rt_sigaction, SYS_rt_sigprocmask,
        SYS_rt_sigpending, SYS_rt_sigtimedwait, SYS_rt_sigqueueinfo, SYS_rt_tgsigqueueinfo,
        SYS_rt_sigsuspend, SYS_sigaltstack, SYS_setitimer, SYS_getitimer, SYS_timer_create,
        SYS_timer_settime, SYS_timer_gettime, SYS_timer_getoverrun, SYS_timer_delete, SYS_mmap, SYS_mmap,
        SYS_munmap, SYS_mprotect, SYS_madvise, SYS_mremap, SYS_mremap, SYS_msync, SYS_pipe2, SYS_read,
        SYS_write, SYS_readv, SYS_writev, SYS_close, SYS_dup3, SYS_fcntl, SYS_ioctl, SYS_ppoll,
        SYS_pselect6, SYS_epoll_create1, SYS_epoll_ctl, SYS_epoll_pwait, SYS_eventfd2, SYS_timerfd_create,
        SYS_timerfd_settime, SYS_clock_gettime, SYS_clock_nanosleep, SYS_getrusage, SYS_prlimit64,
        SYS_prctl, SYS_sched_getaffinity, SYS_sched_setaffinity, SYS_sched_yield, 0x8000};
    // clang-format on
    uint64_t state = (uint64_t)own_seed;
    for (;;) {
        ++*calls_made;
        long number = random_below(&state, 2000) ? PICK(&state, served) : SYS_rt_sigreturn,
             values[6];
        EACH(value, values)
            *value = hostile_argument(&state);
        bool signals = number == SYS_kill || number == SYS_tkill || number == SYS_tgkill ||
                       number == SYS_rt_sigqueueinfo || number == SYS_rt_tgsigqueueinfo;
        if ((signals || number == SYS_prlimit64) && (int)values[0] == 1)
            continue;
        syscall(number, values[0], values[1], values[2], values[3], values[4], values[5]);
    }
}

static void be_hostile(void) {
    setsid();
    for (int descriptor = 0; descriptor < 3; descriptor++)
        close(descriptor);
    long *words = mmap(ARENA, ARENA_SIZE, RW, MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    for (int i = 0; i < 300; i++)
        words[i] = hostile_argument(&seed);
    for (int number = 1; number < 65; number++)
        sigaction(number,
                  &(struct sigaction){.sa_handler = number == SIGSEGV ? SIG_DFL : do_nothing},
                  NULL);
    tick_every(200);
    for (long i = random_below(&seed, 3); i > 0; i--)
        start_thread(make_hostile_calls, (void *)next_random(&seed));
    make_hostile_calls((void *)next_random(&seed));
}

SANDBOX_CASE(hostile_calls_from_several_threads) {
    prepare_to_forge(NULL);
    calls_made = mmap((void *)0xc0000000, PAGE, RW, MAP_SHARED | MAP_ANONYMOUS | MAP_FIXED, -1, 0);
    while (*calls_made < rounds(40000) * setting("STORM", 1)) {
        next_random(&seed);
        long start = *calls_made, seen;
        pid_t child = FORK(be_hostile());
        do {
            seen = *calls_made;
            sleep_for(MILLISECOND);
        } while (*calls_made == start || (*calls_made != seen && seen - start < 2000));
        kill(-1, SIGKILL);
        reap(child);
        while (kill(-1, SIGKILL) == 0)
            waitpid(-1, NULL, WNOHANG | __WALL), nap();
    }
    check_canary();
}
