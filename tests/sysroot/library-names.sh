#!/usr/bin/env bash
# Projects may link, by name, the libraries that other toolchains keep apart.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

echo 'extern "C" int answer() { try { throw 42; } catch (int n) { return n; } }' >answer.cpp
echo 'int answer(void); int main(void) { return answer(); }' >main.c
lfi-clang -c main.c answer.cpp
for cxx_library in -lstdc++ -lc++ -Wl,-lstdc++,-lstdc++fs -Wl,-lsupc++ -Wl,-lc++,-lc++abi,-lc++fs; do
    lfi-clang main.o answer.o $cxx_library -l{m,pthread,dl,rt,atomic,gcc,gcc_eh,unwind} -o program
    expect_status 42 lfi-run program
done
