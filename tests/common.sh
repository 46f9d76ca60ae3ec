# Sourced first by every end-to-end test.
# shellcheck shell=bash
set -euo pipefail

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/..")
PATH=$root/build/bin:$PATH

# $arch is the architecture under test, and $arch_directory the name of its source directories.
host_arch=$(uname -m)
export arch=${arch:-$host_arch}
# shellcheck disable=SC2034 # for the tests
arch_directory=${arch/aarch64/arm64}

# What runs an ordinary Linux program of that architecture, and what builds one.
emulator=()
host_flags=(-fuse-ld=lld)
liblfi=$root/build/lib/liblfi.a
if [[ $arch != "$host_arch" ]]; then
    PATH=$root/tests/bin:$PATH
    emulator=("$root/build/lib/lfi/$arch/qemu" -L /)
    # The old kind of path also serves for the libraries that liblfi.so needs.
    host_flags+=("--target=$arch-linux-gnu" "-Wl,--disable-new-dtags,-rpath,/usr/$arch-linux-gnu/lib"
        "-Wl,--dynamic-linker=/usr/$arch-linux-gnu/lib/ld-linux-$arch.so.1")
    liblfi=$root/build/lib/lfi/$arch/liblfi.a
fi

# emulated: whether programs of $arch run under QEMU.
emulated() {
    ((${#emulator[@]}))
}

# run_native PROGRAM [ARGUMENT]...: runs a baseline or a host program, outside any sandbox.
run_native() {
    "${emulator[@]}" "$@"
}

# host_cc COMPILER_ARGUMENT...: builds an ordinary glibc program.
host_cc() {
    clang-19 "${host_flags[@]}" "$@"
}

# host_cc_with_liblfi COMPILER_ARGUMENT...: builds a program that uses lfi.h.
host_cc_with_liblfi() {
    host_cc -I"$root/build/include" "$@" "$liblfi" -lm
}

fail() {
    echo "line ${BASH_LINENO[-2]}: $*" >&2
    exit 1
}

skip() {
    echo "$*"
    exit 77
}

# expect_status STATUS COMMAND...: runs COMMAND, leaving its output in the files stdout and stderr.
expect_status() {
    local expected=$1 actual=0
    shift
    "$@" >stdout 2>stderr || actual=$?
    ((actual == expected)) || fail "$*: exit status $actual, expected $expected: $(cat stdout stderr)"
}

# expect_text FILE TEXT: FILE contains TEXT.
expect_text() {
    grep -qF -- "$2" "$1" || fail "$1 lacks '$2': $(cat "$1")"
}

# expect_equal ACTUAL EXPECTED
expect_equal() {
    [[ $1 == "$2" ]] || fail "got '$1', expected '$2'"
}

# agrees_with_baseline COMPILER_ARGUMENT...: the program prints the same with guards as without.
agrees_with_baseline() {
    lfi-clang -flfi-sandbox=none "$@" -o baseline
    lfi-clang "$@" -o sandboxed
    run_native ./baseline >expected
    [[ -s expected ]] || fail "the baseline printed nothing"
    lfi-run sandboxed >actual
    diff expected actual || fail "guards changed the output of: $*"
}

# agrees_at_each_level COMPILER_ARGUMENT...: the same, at each level of ARM64's guards.
agrees_at_each_level() {
    local level
    agrees_with_baseline "$@"
    for level in 0 1 2; do
        lfi-clang -flfi-level=$level "$@" -o sandboxed
        lfi-run sandboxed >actual
        diff expected actual || fail "guards of level $level changed the output of: $*"
    done
}
