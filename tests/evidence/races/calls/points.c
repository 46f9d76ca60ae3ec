// The points of a call: around each access to the guest's memory, each use of the kernel, and each
// stretch without the sandbox's lock. Only there can anything else affect it.
#include "host.h"

#include <ucontext.h>

static _Thread_local bool has_stepped_out;

// Each has at most six arguments, all integers. One that takes fewer ignores the rest.
#define POINTS_AROUND(name)                                                                        \
    WRAP(name, long, long a, long b, long c, long d, long e, long f) {                             \
        reach_point(has_stepped_out);                                                              \
        long result = real_##name(a, b, c, d, e, f);                                               \
        reach_point(has_stepped_out);                                                              \
        return result;                                                                             \
    }

POINTS_AROUND(arch_copy)
POINTS_AROUND(close)
POINTS_AROUND(connect)
POINTS_AROUND(fchmodat)
POINTS_AROUND(fstat)
POINTS_AROUND(fstatat)
POINTS_AROUND(ftruncate)
POINTS_AROUND(madvise)
POINTS_AROUND(mmap)
POINTS_AROUND(mprotect)
POINTS_AROUND(mremap)
POINTS_AROUND(munmap)
POINTS_AROUND(pread)
POINTS_AROUND(readlinkat)
POINTS_AROUND(recvmsg)
POINTS_AROUND(renameat2)
POINTS_AROUND(sendmsg)

WRAP(arch_system_call, long, const void *is_unwanted, const long *call) {
    reach_point(true);
    long result = real_arch_system_call(is_unwanted, call);
    reach_point(true);
    return result;
}

WRAP(task_step_out, void, void *task) {
    real_task_step_out(task);
    has_stepped_out = true;
    reach_point(true);
}

WRAP(task_step_in, void, void *task) {
    reach_point(true);
    has_stepped_out = false;
    real_task_step_in(task);
}

// Where the rival comes to wait for the victim ----------------------------------------------------

WRAP(task_wait_firmly, long, struct cpu *task, void *queue) {
    if (arch_call_number(task) == SYS_clone || arch_call_number(task) == SYS_execve)
        rival_can_go_no_further();
    return real_task_wait_firmly(task, queue);
}

// A task calls this as it stands still for another's fork.
WRAP(process_report_stop, void, void *process) {
    rival_can_go_no_further();
    real_process_report_stop(process);
}

WRAP(task_end, void, void *task) {
    task_is_ending(task);
    real_task_end(task);
}

// Every instruction -------------------------------------------------------------------------------

static _Thread_local void (*step_action)(void);

#ifdef __x86_64__
enum { TRAP_FLAG = 0x100 };

static void on_step(int number, siginfo_t *info, void *context) {
    (void)number, (void)info;
    if (step_action)
        step_action();
    else
        ((ucontext_t *)context)->uc_mcontext.gregs[REG_EFL] &= ~TRAP_FLAG;
}

// The runtime passes on a trap in the host's code, but slowly. This is the C library's own.
int real_sigaction(int, const struct sigaction *, struct sigaction *) __asm__("__sigaction");

void after_each_instruction(void (*action)(void)) {
    *(void (*volatile *)(void))&step_action = action;
    if (!action)
        return;
    struct sigaction trap = {.sa_sigaction = on_step, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    sigfillset(&trap.sa_mask);
    SUCCEEDS(real_sigaction(SIGTRAP, &trap, NULL));
    __builtin_ia32_writeeflags_u64(__builtin_ia32_readeflags_u64() | TRAP_FLAG);
}
#else
void after_each_instruction(void (*action)(void)) {
    CHECK(!action);
}
#endif

// The C library blocks every signal meanwhile, and a trap would then kill the process.
WRAP(thread_create, int, long a, long b, long c, long d, long e) {
    void (*action)(void) = step_action;
    after_each_instruction(NULL);
    int result = real_thread_create(a, b, c, d, e);
    after_each_instruction(action);
    return result;
}
