#!/usr/bin/env bash
# Exceptions, inline functions and static objects cross the seams that -flto and -shared make.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

cat >common.h <<'END'
#include <stdio.h>
struct Error { int code; virtual ~Error() {} };
struct Noisy { const char *name; ~Noisy() noexcept { puts(name); } };
inline int &counter() { static int count; return count; }
inline int once = ++counter();
void thrower(), middle();
END
echo 'void thrower() { Noisy noisy{"thrower"}; Error error; error.code = ++counter(); throw error; }' >thrower.cpp
echo 'static Noisy last{"exit"}; void middle() { Noisy noisy{"middle"}; ++counter(); thrower(); }' >middle.cpp
echo 'int main() { try { middle(); } catch (const Error &error) { printf("%d", error.code); } }' >main.cpp

cxx=(lfi-clang++ -std=c++17 -O2 -include common.h)
expected=$'thrower\nmiddle\n3exit'
"${cxx[@]}" -c middle.cpp
for lto in -flto -flto=thin; do
    "${cxx[@]}" $lto main.cpp middle.o thrower.cpp
    expect_equal "$(lfi-run a.out)" "$expected"
done

"${cxx[@]}" -shared -fPIC -flto thrower.cpp -o libthrower.so
"${cxx[@]}" -shared middle.o libthrower.so -o libmiddle.so
"${cxx[@]}" main.cpp -L. -lmiddle
expect_equal "$(lfi-run a.out)" "$expected"
