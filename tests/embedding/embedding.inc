# Sourced first by the embedding API's tests.
# shellcheck shell=bash
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "${BASH_SOURCE[0]}")/../runtime/runtime.inc"
embedding=$root/tests/embedding

# library NAME [FLAG]...: builds guests/NAME.c as ./NAME.lfi
library() {
    lfi-clang -flfi-library -O1 -Wall -Wextra -Werror "$embedding/guests/$1.c" -o "$1.lfi" "${@:2}"
}

# Builds the library that most hosts use. With SETS_MODES, it changes its rounding mode.
servant() {
    library servant -fstack-protector-strong "$here/guests/traps.c" -Dmain=trap_by_arguments \
        ${SETS_MODES:+-DSETS_MODES}
}

# assemble_library NAME: links standard input as ./NAME.lfi, without our toolchain.
assemble_library() {
    llvm-mc-19 --triple="$arch" --filetype=obj -I "$embedding" -o "$1.o"
    ld.lld-19 --script "$embedding/layout.ld" "$1.o" -o "$1.lfi"
}

# puppet STATE: builds the hand-written library that touches those classes of processor state.
puppet() {
    echo ".set STATE, $1" | cat - "$embedding/$arch_directory/puppet.s" | assemble_library puppet
}

# cases_host NAME [FLAG]...: builds hosts/NAME.c, a list of cases, as ./NAME
cases_host() {
    host "$1" ../embedding/hosts -g -O0 "$embedding/hosts/cases.c" "$here/cases.c" "${@:2}"
}

# run_cases NAME: runs each case of that host in a process of its own.
run_cases() {
    each_case "${emulator[@]}" "./$1"
}

# run_cases_quickly NAME: on the paths for a sandbox that one thread has used much. See cases.h.
run_cases_quickly() {
    USES=1000 run_cases "$1"
    [[ $arch != x86_64 ]] || USES=1000 AVOID_SHORT_CALLS=1 run_cases "$1"
}

# check_cases NAME [FLAG]...: builds the host, and runs its cases on each path.
check_cases() {
    cases_host "$@"
    run_cases "$1"
    run_cases_quickly "$1"
}
