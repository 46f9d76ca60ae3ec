// The guest as a process: the only one, with one thread, on one processor.
#include <sched.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "calls/calls.h"

DEFINE_CALL(exit_group) {
    sandbox_end(sandbox, ENDED_BY_EXIT, (uint8_t)arg[0].word);
    return 0;
}

DEFINE_CALL(exit) {
    return call_exit_group(sandbox, arg);
}

DEFINE_CALL(getpid) {
    return GUEST_PID;
}

DEFINE_CALL(getppid) {
    return 0;
}

DEFINE_CALL(gettid) {
    return GUEST_PID;
}

// The address matters only to other threads.
DEFINE_CALL(set_tid_address) {
    return GUEST_PID;
}

// The host's ids, so that the guest owns the files that it creates.
DEFINE_CALL(geteuid) {
    return geteuid();
}

DEFINE_CALL(getuid) {
    return geteuid();
}

DEFINE_CALL(getegid) {
    return getegid();
}

DEFINE_CALL(getgid) {
    return getegid();
}

DEFINE_CALL(uname) {
    static const struct utsname names = {.sysname = "Linux",
                                         .nodename = "sandbox",
                                         .release = "5.6.0",
                                         .version = "LFI",
                                         .machine = ARCH_NAME};
    return guest_write(sandbox, arg[0].pointer, &names, sizeof names);
}

static rlim_t limit_on(const lfi_sandbox *sandbox, int resource) {
    switch (resource) {
    case RLIMIT_STACK:
        return STACK_SIZE;
    case RLIMIT_NOFILE:
        return sandbox->descriptors.limit;
    case RLIMIT_AS:
        return SLOT_SIZE;
    case RLIMIT_DATA:
        return sandbox->memory.max_charged;
    case RLIMIT_CORE:
        return 0;
    case RLIMIT_FSIZE: {
        struct rlimit host;
        return getrlimit(RLIMIT_FSIZE, &host) == 0 ? host.rlim_cur : RLIM_INFINITY;
    }
    default:
        return RLIM_INFINITY;
    }
}

DEFINE_CALL(prlimit64) {
    if (arg[0].integer != 0 && arg[0].integer != GUEST_PID)
        return -ESRCH;
    if (arg[1].integer < 0 || arg[1].integer >= RLIM_NLIMITS)
        return -EINVAL;
    if (arg[2].word)
        return -EPERM;
    rlim_t value = limit_on(sandbox, arg[1].integer);
    struct rlimit limit = {value, value};
    return guest_write_optional(sandbox, arg[3].pointer, &limit, sizeof limit);
}

// The C library's sysconf assumes that this call cannot fail.
DEFINE_CALL(sysinfo) {
    struct sysinfo info;
    memset(&info, 0, sizeof info); // it has padding
    uint64_t limit = sandbox->memory.max_charged;
    info.totalram = limit < SLOT_SIZE ? limit : SLOT_SIZE;
    info.freeram = info.totalram - sandbox->memory.regions.charged;
    info.mem_unit = 1;
    info.procs = 1;
    return guest_write(sandbox, arg[0].pointer, &info, sizeof info);
}

DEFINE_CALL(sched_yield) {
    return host_result(sched_yield());
}

DEFINE_CALL(sched_getaffinity) {
    const uint64_t one_processor = 1;
    if (arg[0].integer != 0 && arg[0].integer != GUEST_PID)
        return -ESRCH;
    if (arg[1].word < sizeof one_processor)
        return -EINVAL;
    int error = guest_write(sandbox, arg[2].pointer, &one_processor, sizeof one_processor);
    return error ? error : (long)sizeof one_processor;
}

// Not through the C library, which may fill the buffer itself and would fault on a bad one.
DEFINE_CALL(getrandom) {
    void *buffer = guest_range_to_fill(sandbox, arg[0].pointer, arg[1].word);
    return buffer ? host_result(syscall(SYS_getrandom, buffer, arg[1].word, arg[2].integer))
                  : -EFAULT;
}
