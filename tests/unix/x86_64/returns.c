// Whatever else can write a guest's stack must not divert a return to the middle of an instruction.
#include "../guests/registers.h"

#include <sched.h>

extern const char after_decoy[];
void return_often(void *stack, long count, void (*function)(void));
void bare_return(void);

__attribute__((noinline)) static void compiled_return(void) {
    __asm__ volatile("");
}

static void (*const victims[])(void) = {bare_return, compiled_return};

// The race is hard to win, so look for the `ret` too. Each victim is just its return.
static bool has_ret(void) {
    bool found = false;
    EACH(victim, victims) {
        const uint8_t *code = (const uint8_t *)*victim;
        found |= memmem(code, 24, "\x49\x31\xe3\x41\x53\xc3", 6) != NULL;
        const uint8_t *push = memmem(code, 64, "\x64\xff\x34\x25", 4);
        found |= *victim == bare_return && push && push[8] == 0xc3;
    }
    return found;
}

enum { STACK_SIZE = 64 << 10 };

// It lies at the top of the stack that the victim uses.
typedef struct {
    volatile uint64_t return_word;
    _Atomic uint64_t hidden_code, writes;
} Race;

static Race *race_in(char *area) {
    return (Race *)(area + STACK_SIZE - 64 + 8);
}

static void *divert(void *area) {
    Race *race = race_in(area);
    for (;; race->writes++) {
        uint64_t target = race->hidden_code;
        for (int i = 0; i < 1000 && target; i++)
            race->return_word = target;
    }
}

static void be_diverted(char *area) {
    Race *race = race_in(area);
    CHECK(!has_ret());
    race->hidden_code = own_base() + (uint64_t)after_decoy - 8;
    for (uint64_t end = race->writes + 2000; race->writes < end;)
        EACH(victim, victims)
            return_often((void *)&race->hidden_code, 10000, *victim);
}

static int stack_file(void) {
    int file = open("stack", O_RDWR | O_CREAT | O_TRUNC, 0600);
    SUCCEEDS(ftruncate(file, STACK_SIZE));
    return file;
}

static void race_another_process(char *area) {
    pid_t child = FORK(divert(area));
    be_diverted(area);
    kill_and_reap(child);
}

CASE(a_lone_process_has_ret) {
    CHECK(has_ret());
    IN_CHILD(CHECK(has_ret()));
}

static void *race_the_first_thread(void *area) {
    be_diverted(area);
    pass_case();
}

CASE(a_thread) {
    char *area = map_private(STACK_SIZE);
    start_thread(divert, area);
    be_diverted(area);
}

CASE(the_first_thread) {
    char *area = map_private(STACK_SIZE);
    start_thread(race_the_first_thread, area);
    divert(area);
}

CASE(shared_memory) {
    race_another_process(map_shared(STACK_SIZE));
}

CASE(a_shared_file) {
    race_another_process(mmap(NULL, STACK_SIZE, RW, MAP_SHARED, stack_file(), 0));
}

CASE(a_mapping_that_becomes_writable) {
    int anonymous[] = {0, MAP_ANONYMOUS};
    EACH(flag, anonymous) {
        IN_CHILD({
            char *area = mmap(NULL, STACK_SIZE, PROT_NONE, MAP_SHARED | *flag, stack_file(), 0);
            IN_CHILD({
                SUCCEEDS(mprotect(area, STACK_SIZE, PROT_WRITE));
                race_another_process(area);
            });
        });
    }
}

// The second and third take slots that have held other text.
CASE(a_child_that_inherits_the_sharing) {
    IN_CHILD(IN_CHILD({}));
    char *area = map_shared(STACK_SIZE);
    FORK(divert(area));
    IN_CHILD(IN_CHILD(be_diverted(area)));
}

static int share_for_the_parent(void *result) {
    *(char **)result = map_shared(STACK_SIZE);
    return 0;
}

static pid_t clone_to(int (*function)(void *), int flags, void *argument) {
    return clone(function, (char *)map_private(STACK_SIZE) + STACK_SIZE, flags | SIGCHLD, argument);
}

CASE(a_mapping_that_a_vfork_child_made) {
    char *area;
    EQUAL(reap(clone_to(share_for_the_parent, CLONE_VM | CLONE_VFORK, (void *)&area)), 0);
    race_another_process(area);
}

static int divert_as_a_process(void *area) {
    return divert(area) != NULL;
}

CASE(a_process_that_shares_all_memory) {
    char *area = map_private(STACK_SIZE);
    if (clone_to(divert_as_a_process, CLONE_VM, area) > 0)
        be_diverted(area);
}

// Its parent waits in vfork, and is stopped and continued, which must not set it running.
static int vfork_again(void *area) {
    kill(getppid(), SIGSTOP);
    kill(getppid(), SIGCONT);
    reap(clone_to(share_for_the_parent, CLONE_VM | CLONE_VFORK, &(char *){NULL}));
    nap();
    return race_in(area)->writes != 0;
}

CASE(a_vfork_parent) {
    IN_CHILD({
        char *area = map_private(STACK_SIZE);
        pid_t child = clone_to(vfork_again, CLONE_VM | CLONE_VFORK, area);
        race_in(area)->writes = 1;
        EQUAL(reap(child), 0);
    });
}

// The middle one of three that share memory dies, which frees the first while the last still runs.
static int kill_the_middle_and_divert(void *area) {
    kill(getppid(), SIGKILL);
    return divert_as_a_process(area);
}

static int be_the_middle(void *area) {
    return clone_to(kill_the_middle_and_divert, CLONE_VM | CLONE_VFORK, area) < 0;
}

CASE(a_vfork_grandchild) {
    char *area = map_private(STACK_SIZE);
    if (reap(clone_to(be_the_middle, CLONE_VM | CLONE_VFORK, area)) == 128 + SIGKILL)
        be_diverted(area);
}

// Truncating a file would throw away even the written pages of a true private mapping.
CASE(a_private_mapping_of_a_file) {
    int file = stack_file();
    volatile char *area = mmap(NULL, STACK_SIZE, RW, MAP_PRIVATE, file, 0);
    *area = 1;
    SUCCEEDS(ftruncate(file, 0));
    SUCCEEDS(ftruncate(file, STACK_SIZE));
    CHECK(*area == 1 || !has_ret());
}
