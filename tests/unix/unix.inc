# Sourced first by the tests of processes, threads, signals, pipes and sockets.
# shellcheck shell=bash
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "${BASH_SOURCE[0]}")/../runtime/runtime.inc"
unix=$root/tests/unix

# cases_guest NAME [FLAG]...: builds guests/NAME.c, a list of cases, as ./NAME
cases_guest() {
    lfi-clang -O1 -Wall -Wextra -Werror "$unix/guests/$1.c" "$here/cases.c" -o "$1" "${@:2}"
}

# run_guest_cases NAME [LFI_RUN_OPTION]...: runs each case in a sandbox that is granted `.`.
run_guest_cases() {
    each_case lfi-run --dir . --env "SEED=${SEED-}" --env "STORM=${STORM-}" \
        --env "EMULATED=${EMULATED-}" "${@:2}" "$PWD/$1"
}

# check_against_linux NAME [FLAG]...: runs each case without a sandbox, which tests the test. QEMU's
# user mode is not Linux enough for that.
check_against_linux() {
    ! emulated || return 0
    mkdir -p linux
    (
        cd linux || exit
        cases_guest "$@" -flfi-sandbox=none -DBASELINE
        each_case "$PWD/$1"
    )
}

# check_guest NAME [LFI_RUN_OPTION]...: builds the guest, and runs its cases on Linux and in a sandbox.
check_guest() {
    check_against_linux "$1"
    cases_guest "$1"
    run_guest_cases "$@"
}

# Makes the named pipe on which cases block in the host.
make_fifos() {
    mkdir -p linux
    mkfifo fifo linux/fifo
}

# Builds a library that does nothing, as ./library.lfi
empty_library() {
    lfi-clang -flfi-library -flfi-export=strlen -x c - -o library.lfi </dev/null
}

# Flags for a guest that includes guests/registers.h, and for one that uses the widest vectors too.
machine=("$unix/$arch_directory/machine.S" -O2)
wide_machine=("${machine[@]}")
vector_width=16
if [[ $arch == x86_64 ]] && grep -qw avx512bw /proc/cpuinfo; then
    wide_machine+=(-DWIDTH=$((vector_width = 64)) -mavx512bw)
elif [[ $arch == x86_64 ]] && grep -qw avx /proc/cpuinfo; then
    wide_machine+=(-DWIDTH=$((vector_width = 32)) -mavx)
fi

# Left to itself, QEMU takes a signal only at a branch, and so never inside a guard.
interruptible_lfi_run=(lfi-run)
# shellcheck disable=SC2034 # for the tests
! emulated || interruptible_lfi_run=("${emulator[@]}" -one-insn-per-tb "${liblfi%/*}/lfi-run")
