#!/usr/bin/env bash
# How a C++ program starts and ends: constructors, destructors, and exceptions that nothing catches.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

cat >main.cpp <<'EOF'
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
struct Noisy {
    const char *name;
    Noisy(const char *name) : name(name) { printf("+%s ", name); }
    ~Noisy() { printf("-%s ", name); }
};
Noisy global("global");
Noisy early __attribute__((init_priority(200))) ("early");
thread_local Noisy own("thread");

namespace shop {
void buy(int) { throw std::out_of_range("no such item"); }
void promise() noexcept { buy(1); }
}

int main(int, char **argv) {
    static Noisy local("local");
    (void)own.name;
    Noisy automatic("automatic");
    switch (argv[1][0]) {
    case 'e': exit(3);
    case 'u': shop::buy(1);
    case 'n': try { shop::promise(); } catch (...) {}
    }
}
EOF
lfi-clang++ -w main.cpp -o program

started='+early +global +local +thread +automatic'
ended='-thread -local -global -early '
expect_status 0 lfi-run program return
expect_equal "$(cat stdout)" "$started -automatic $ended"
expect_status 3 lfi-run program exit
expect_equal "$(cat stdout)" "$started $ended"

for ending in uncaught noexcept; do
    expect_status 134 lfi-run program $ending
    expect_text stderr "uncaught exception of type std::out_of_range: no such item"
done
