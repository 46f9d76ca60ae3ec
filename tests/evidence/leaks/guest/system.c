// The other calls that both a program and a library can make.
#include "guest.h"

#include <linux/futex.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <time.h>

static void use_memory(void) {
    long pages = CALL(mmap, 0, 2 * PAGE, RW, ANONYMOUS, -1);
    CALL(mprotect, pages, PAGE, PROT_READ);
    CALL(madvise, pages, PAGE, MADV_DONTNEED);
    CALL(msync, pages, PAGE, MS_SYNC);
    if (!is_library) {
        *(volatile char *)(pages + PAGE) = 1;
        CALL(mremap, pages + PAGE, PAGE, 4 * PAGE, MREMAP_MAYMOVE | MREMAP_FIXED, 0x50000000);
        CALL(mmap, 0, PAGE, RW, MAP_SHARED | MAP_ANONYMOUS, -1);
    }
    CALL(munmap, pages, PAGE);
    CALL(futex, out, FUTEX_WAKE_PRIVATE, 1);
    CALL(set_tid_address, 0);
    CALL(set_robust_list, 0, sizeof(struct robust_list_head));
    CALL(get_robust_list, 0, out, more_out);
}

static void use_clocks(void) {
    for (int clock = CLOCK_REALTIME; clock <= CLOCK_BOOTTIME; clock++) {
        CALL(clock_gettime, clock, out);
        CALL(clock_getres, clock, out);
    }
    CALL(gettimeofday, out, more_out);
    CALL(nanosleep, LONGS(0, 1000), out);
    CALL(clock_nanosleep, CLOCK_MONOTONIC, 0, LONGS(0, 1000), out);
    for (int who = RUSAGE_CHILDREN; who <= RUSAGE_THREAD; who++)
        CALL(getrusage, who, out);
    CALL(times, out);
}

// Each is taken by rt_sigtimedwait, which shows its details.
static void send_signals(void) {
    long self = PLAIN(getpid), *set = LONGS(1L << (SIGUSR2 - 1));
    siginfo_t info = {.si_code = SI_QUEUE};
    CALL(rt_sigaction, SIGUSR2, 0, out, sizeof(long));
    CALL(rt_sigprocmask, SIG_BLOCK, set, out, sizeof(long));
    CALL(kill, self, SIGUSR2);
    CALL(rt_sigpending, out, sizeof(long));
    CALL(rt_sigtimedwait, set, out, 0, sizeof(long));
    CALL(tkill, self, SIGUSR2);
    CALL(rt_sigtimedwait, set, out, 0, sizeof(long));
    CALL(tgkill, self, self, SIGUSR2);
    CALL(rt_sigtimedwait, set, out, 0, sizeof(long));
    CALL(rt_sigqueueinfo, self, SIGUSR2, &info);
    CALL(rt_sigtimedwait, set, out, 0, sizeof(long));
    CALL(rt_tgsigqueueinfo, self, self, SIGUSR2, &info);
    CALL(rt_sigtimedwait, set, out, 0, sizeof(long));
}

static void use_identity(void) {
    CALL(getpid);
    CALL(getppid);
    CALL(gettid);
    CALL(getpgid);
    CALL(getsid);
    CALL(getuid);
    CALL(getgid);
    long user = CALL(geteuid), group = CALL(getegid);
    CALL(getresuid, &out[0], &out[1], &out[2]);
    CALL(getresgid, &out[0], &out[1], &out[2]);
    CALL(setuid, user);
    CALL(setgid, group);
    CALL(setreuid, user, user);
    CALL(setregid, group, group);
    CALL(setresuid, user, user, user);
    CALL(setresgid, group, group, group);
    CALL(getgroups, sizeof out / (sizeof(int)), out);
    CALL(prctl, PR_SET_NAME, "x");
    CALL(prctl, PR_GET_NAME, out);
#ifdef __x86_64__
    CALL(getpgrp);
    CALL(arch_prctl, 0x1003 /* ARCH_GET_FS */, out);
#endif
}

void use_the_system(void) {
    use_memory();
    use_clocks();
    send_signals();
    use_identity();
    CALL(uname, out);
    for (int resource = 0; resource <= RLIMIT_RTTIME; resource++)
        CALL(prlimit64, 0, resource, 0, out);
    CALL(sysinfo, out);
    CALL(getrandom, out, 4);
    CALL(getpriority);
    CALL(sched_yield);
    CALL(sched_getaffinity, 0, sizeof out, out);
    report_call("a call that is not served", ORDEAL(ptrace), ENOSYS);
    report_call("a call with a bad pointer", ORDEAL(uname, 1), EFAULT);
}
