// What a guest may ask about itself and its machine.
#include "fuzz.h"

#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#define THEME MACHINE

static long user(void) {
    return ONE_OF(-1, PLAIN(getuid), PLAIN(geteuid));
}

static long group(void) {
    return ONE_OF(-1, PLAIN(getgid), PLAIN(getegid));
}

// One that nothing serves. A few are, and so its arguments are no addresses.
STEP(unknown, 2) {
    raw_call(ONE_IN(2) ? 442 + below(200) : hostile(SYS_getppid) | 1L << (16 + below(48)),
             (const long[6]){0});
}

STEP(getrandom, 1) {
    long size = length();
    TRY(getrandom, room(size), size, below(4));
}

CALL(getppid, 1)
CALL(getresuid, 1, ROOM(int), ROOM(int), ROOM(int))
CALL(getresgid, 1, ROOM(int), ROOM(int), ROOM(int))
CALL(setuid, 1, user())
CALL(setgid, 1, group())
CALL(setreuid, 1, user(), user())
CALL(setregid, 1, group(), group())
CALL(setresuid, 1, user(), user(), user())
CALL(setresgid, 1, group(), group(), group())
CALL(getgroups, 1, MAYBE(64), ROOM(int[64]))
CALL(prctl, 2, ONE_OF(PR_SET_NAME, PR_GET_NAME), path())
CALL(uname, 1, ROOM(struct utsname))
CALL(sysinfo, 1, ROOM(struct sysinfo))
CALL(prlimit64, 3, MAYBE(process()), ONE_IN(3) ? RLIMIT_NOFILE : below(17),
     MAYBE(PLACE(struct rlimit, MAX_DESCRIPTORS - MAYBE(below(50)), MAX_DESCRIPTORS)),
     MAYBE(ROOM(struct rlimit)))
CALL(getpriority, 1, below(3), MAYBE(process()))
CALL(clock_gettime, 3, clock_id(), ROOM(struct timespec))
CALL(clock_getres, 1, clock_id(), MAYBE(ROOM(struct timespec)))
CALL(gettimeofday, 1, MAYBE(ROOM(struct timeval)), MAYBE(room(8)))
CALL(getrusage, 1, below(3) - 1, ROOM(struct rusage))
CALL(times, 1, MAYBE(room(32)))

#ifdef __x86_64__
CALL(getpgrp, 1)
CALL(arch_prctl, 1, ONE_OF(0x1001, 0x1002, 0x1003, 0x1004), ROOM(long))
#endif
