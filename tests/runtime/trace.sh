#!/usr/bin/env bash
# --trace shows calls, signals and exits as strace would, in whole lines of printable text.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/runtime.inc"
guest traced
trap 'kill -KILL $(jobs -p) 2>/dev/null || true' EXIT

# Joins each call that was shown in two parts, as any may be on a busy machine.
trace() {
    expect_status 3 lfi-run --trace --dir .:/d traced "$@"
    ! LC_ALL=C grep '[^ -~]' stderr || fail "the trace is not printable"
    awk '{ thread = 1 }
        match($0, /^\[pid [0-9]+\] /) { thread = $2 + 0; $0 = substr($0, RLENGTH + 1) }
        sub(/, <unfinished \.\.\.>$/, ", ") || sub(/ <unfinished \.\.\.>$/, "") { start[thread] = $0; next }
        sub(/^<\.\.\. [a-z0-9_]+ resumed>/, "") { $0 = start[thread] $0 }
        { print thread ": " $0 }' stderr >joined
}

trace calls
expect_no_text stderr '[pid'
while read -r line; do
    expect_text joined "$line"
done <<'END'
1: openat(AT_FDCWD, "/d/\33[2J\"\303\251\n", O_WRONLY|O_CREAT|O_CLOEXEC, 0640) = 3
1: fstat(3, {st_mode=S_IFREG|0640, st_size=0}) = 0
1: openat(3, 0x8, O_RDONLY) = -1 EFAULT (Bad address)
1: pipe2([4, 5], O_NONBLOCK) = 0
1: writev(5, ["a\0001", "01234567890123456789012345678901"...], 2) = 37
1: read(4, "a\00010", 4) = 4
1: mmap(NULL, 4096, PROT_READ|PROT_EXEC, MAP_PRIVATE|MAP_ANONYMOUS, -1, 0) = -1 EPERM (
1: acct(0x1, 0x2, 0x3, 0x4, 0x5, 0x6) = -1 ENOSYS (
1: syscall_0x270f(0, 0, 0, 0, 0, 0) = -1 ENOSYS (
1: lfi_yield(77) = -1 ESRCH (
\1\1"..., ["\1\1
...) = -1 ENAMETOOLONG (
, sa_mask=[], sa_flags=SA_RESTORER|SA_RESTART}, {sa_handler=SIG_DFL, sa_mask=[], sa_flags=0}, 8) = 0
1: kill(1, SIGUSR1) = 0
1: --- SIGUSR1 ---
1: exit_group(3) = ?
1: +++ exited with 3 +++
END

trace child /d/traced
expect_text stderr '[pid 2] execve("/d/traced", ["traced", "die"], 0x'
expect_text stderr '/* 1 vars */'
expect_no_text stderr SECRET
expect_text joined '2: +++ killed by SIGTERM +++'
expect_text joined '1: wait4(-1, [killed by SIGTERM], 0, NULL) = 2'

trace threads
expect_equal "$(grep -c '^[2-5]: getppid() = 0$' joined)" 800

# A call that blocks is shown before it returns.
mkfifo pipe
exec 3<>pipe
lfi-run --trace traced read <&3 2>log &
await_text log 'read(0, <unfinished ...>'
printf x >&3
await_text log '<... read resumed>"x", 1) = 1'

# Neither a closed pipe nor a full one changes how the run ends.
into_closed_pipe() { lfi-run --trace traced threads 2>&1 | true; }
expect_status 3 into_closed_pipe
into_full_pipe() { lfi-run --trace --timeout 300ms traced forever 2>&3; }
expect_status 124 into_full_pipe
