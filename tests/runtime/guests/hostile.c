// Usage: hostile SEED   Makes runtime calls with random numbers and awkward arguments.
#include "../check.h"

enum { STEPS = 40000, ARENA_SIZE = 16 * MIB, CALL_NUMBERS = 460 };
// Far from the program and its stack, so that what the calls destroy is only this.
#define ARENA ((char *)0x80000000)

static uint64_t state;

static long random_argument(void) {
    // clang-format off
    static const long numbers[] = {
        0, 0, 0, 1, 1, 2, 3, 3, 4, 5, 6, 7, 8, 9, 16, 0x22, 0x32, 0x42, 0x242, 255, 1023, 1024, 4096,
        65536, -1, -2, AT_FDCWD, AT_FDCWD, AT_FDCWD, INT32_MAX, INT32_MIN, 0xffe00000, 0xfffff000,
        0xffffffff, 1L << 32, (1L << 32) + 0x200000, -4096, INT64_MAX, INT64_MIN};
    static const char *const paths[] = {
        "", ".", "..", "/", "/rw", "/rw/a", "/rw/b", "/rw/a/b", "a", "b/", "../secret", "/ro",
        "/rw/../secret", "/ro/file", "/ro/new", "file", "/rw/a/../../ro/file", "/proc/self/mem"};
    // clang-format on
    uint64_t choice = next_random(&state);
    switch (choice >> 61) {
    case 0:
    case 1:
        return (long)PICK(&state, paths);
    case 2:
        return (long)(ARENA + (choice % ARENA_SIZE & (choice & 1 << 30 ? -65536UL : -1UL)));
    case 3:
        return (long)(choice & 1 ? choice | 1UL << 31 : choice % 12);
    default:
        return PICK(&state, numbers);
    }
}

// Calls that would rightly end this program, or stop it for good. Other tests make them, and keep
// sockets to addresses of their own.
static bool is_fatal(long number, const long *arguments) {
    switch (number) {
    case SYS_kill:
    case SYS_tkill:
    case SYS_tgkill:
    case SYS_rt_sigqueueinfo:
    case SYS_rt_tgsigqueueinfo:
        return (int)arguments[0] == 0 || (int)arguments[0] == getpid();
    case SYS_clone:
    case SYS_rt_sigreturn:
    case SYS_rt_sigsuspend:
    case SYS_rt_sigtimedwait:
    case SYS_futex:
    case SYS_setitimer:
    case SYS_timer_create:
    case SYS_timerfd_create:
    case SYS_eventfd2:
    case SYS_epoll_create1:
    case SYS_socket:
    case SYS_socketpair:
    case SYS_mknodat:
    case SYS_flock:
    case SYS_pipe2:
    case SYS_exit:
    case SYS_exit_group:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
#ifdef __x86_64__
    case SYS_fork:
    case SYS_vfork:
    case SYS_alarm:
    case SYS_eventfd:
    case SYS_epoll_create:
    case SYS_mknod:
    case SYS_pause:
    case SYS_pipe:
    case SYS_poll:
    case SYS_select:
    case SYS_arch_prctl:
#endif
        return true;
    case SYS_fcntl:
        return (int)arguments[1] == F_SETLKW;
    case SYS_mmap: // copying a file into gigabytes is merely slow
        return !(arguments[3] & MAP_ANONYMOUS) && (unsigned long)arguments[1] > ARENA_SIZE;
    default:
        return false;
    }
}

int main(int count, char **arguments) {
    CHECK(count == 2);
    state = strtoull(arguments[1], NULL, 10);
    static bool is_unserved[CALL_NUMBERS];
    int successes = 0;
    for (int step = 0; step < STEPS;) {
        long number = (long)((next_random(&state) >> 32) % CALL_NUMBERS), values[6];
        for (int i = 0; i < 6; i++)
            values[i] = random_argument();
        if (is_unserved[number] || is_fatal(number, values))
            continue;
        if (step++ % 500 == 0) {
            int flags = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED;
            syscall(SYS_mmap, ARENA, ARENA_SIZE, PROT_READ | PROT_WRITE, flags, -1, 0);
        }
        long result =
            syscall(number, values[0], values[1], values[2], values[3], values[4], values[5]);
        is_unserved[number] = result == -1 && errno == ENOSYS;
        successes += result != -1;
    }
    _exit(successes > STEPS / 20 ? 0 : 1);
}
