# shellcheck shell=bash disable=SC2154 # common.sh sets the variables

here=$root/tests/bind
strict=(-Wall -Wextra -Wpedantic -Wshadow -Werror -I"$root/build/include" -I. -I"$here")

# stubs ARGUMENT...: runs lfi-bind for the architecture under test.
stubs() {
    lfi-bind --target="$arch-linux-musl" "$@"
}

# compiles_cleanly HEADER [OPTION]...: as C and C++ with Clang, and natively with GCC too.
compiles_cleanly() {
    local flags=("${strict[@]}" -Wconversion -fsyntax-only "${@:2}" -include "$1")
    host_cc -Qunused-arguments "${flags[@]}" -std=c11 -x c /dev/null
    emulated && return
    clang-19 "${flags[@]}" -std=c++11 -x c++ /dev/null
    gcc "${flags[@]}" -std=gnu99 -x c /dev/null
    g++ "${flags[@]}" -std=c++20 -x c++ /dev/null
}
