#!/usr/bin/env bash
# Holds a call at each of its points while a rival changes what it uses. See README.md.
# shellcheck source=tests/evidence/races/races.inc
source "$(dirname "$0")/races.inc"

mkdir bin
lfi-clang -Wall -Wextra -Werror "$races"/calls/{guest,paths,buffers,lifetimes}.c "$here/cases.c" \
    "${machine[@]}" -o bin/guest

# Each exits with 50. The second does so by a real system call.
if [[ $arch == x86_64 ]]; then
    # shellcheck source=tests/verifier/link.inc
    source "$root/tests/verifier/link.inc"
    # shellcheck disable=SC2016 # assembly
    start='.text; .globl _start; _start: movl $231, %eax; movl $50, %edi'
    link verified <<<"$start; jmp *%fs:ENTRY"
    link unverified <<<"$start; syscall; .fill 6, 1, 0x90"
else
    # shellcheck source=tests/runtime/arm64/link.inc
    source "$here/arm64/link.inc"
    link verified <<<'mov x0, #50; runtime_call EXIT_GROUP'
    link unverified <<<'mov x0, #50; mov x8, #EXIT_GROUP; svc #0; nop'
fi
mv verified unverified bin

# The signal handlers must still know where the real functions lie.
llvm-objcopy-19 --redefine-sym=arch_{copy=__real_arch_copy,system_call=__real_arch_system_call} \
    "$objects/$arch_directory/host_context.c.o" host_context.o
runtime_objects=("${runtime_objects[@]/*\/host_context.c.o/host_context.o}")
wrapping_host calls "$races"/calls/{host,points,world}.c "$here/cases.c"

if [[ ${BRIEFLY-} ]]; then
    export PAIRS=${PAIRS:-0} SHUFFLES=${SHUFFLES:-2}
elif emulated || [[ ${SANITIZER-} ]]; then
    export PAIRS=${PAIRS:-20}
fi
for name in ${CASES:-$(run_native ./calls guest)}; do
    (CASES=$name each_case "${emulator[@]}" ./calls guest) || fail "CASES=$name $(whereabouts)"
done

awk '{ races[$1]; trials++; moves += $2; shuffled += $3 } END {
    for (name in races) count++
    printf "%d races, each with more than one outcome, in %d trials\n", count, trials
    printf "%d moves at chosen points; %d trials moved at random after every instruction\n",
        moves, shuffled
}' record >figures
