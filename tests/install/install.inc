# Sourced first by the tests of an installed tree. They run in a directory outside the checkout.
# shellcheck shell=bash
# shellcheck source=tests/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

outside=$(mktemp -d)
trap 'rm -rf "$outside"' EXIT
cd "$outside"
mkdir path
[[ ! -e $root/build/lib/lfi/aarch64/qemu ]] || ln -s "$root/build/lib/lfi/aarch64/qemu" path/qemu-aarch64
# None of the checkout's commands may stand in for an installed one.
PATH=$outside/path:$(tr : '\n' <<<"$PATH" | grep -vF "$root/" | paste -sd :)

# make_from_build ARGUMENT...: runs make in the checkout, on what is built already.
make_from_build() {
    MAKEFLAGS='' make --silent -C "$root" --old-file=installable "$@"
}

# compiles_and_runs BIN ARCH: the commands in the directory BIN build C and C++, and run it.
compiles_and_runs() {
    cat >hello.c <<'END'
#include <stddef.h>
#include <stdio.h>
int main(void) { printf("C %zu\n", sizeof(ptrdiff_t)); }
END
    cat >hello.cc <<'END'
#include <cstdio>
#include <stdexcept>
namespace deep { void crash() { *(volatile int *)8 = 0; } }
int main(int count, char **) {
    if (count > 1)
        deep::crash();
    try { throw std::runtime_error("C++"); } catch (const std::exception &e) { std::puts(e.what()); }
}
END
    "$1/$2-lfi-clang" -O2 hello.c -o hello
    "$1/lfi-verify" hello
    expect_equal "$("$1/lfi-run" hello)" 'C 8'
    "$1/lfi-clang++" --target="$2-linux-musl" hello.cc -o hello
    expect_equal "$("$1/lfi-run" hello)" 'C++'
    expect_status 139 "$1/lfi-run" hello crash
    expect_text stderr 'deep::crash()'
}

# stands_alone PREFIX CHECKOUT: no link leads out of the tree, and no file names the checkout.
stands_alone() {
    local link
    while IFS= read -rd '' link; do
        [[ $(readlink "$link") != /* && $(realpath -e "$link") == "$(realpath "$1")"/* ]] ||
            fail "$link leads out of the tree"
    done < <(find "$1" -type l -print0)
    expect_equal "$(grep -rlF "$2/" "$1" || true)" ''
}
