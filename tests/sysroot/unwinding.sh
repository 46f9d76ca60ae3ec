#!/usr/bin/env bash
# C can use the unwinder: for backtraces, and for cleanups when an exception passes through.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

cat >trace.c <<'EOF'
#include <libunwind.h>
#include <stdio.h>
#include <unwind.h>
static _Unwind_Reason_Code print(struct _Unwind_Context *context, void *unused) {
    printf("%#lx\n", _Unwind_GetIP(context) - 1);
    return _URC_NO_REASON;
}
void inner(void) {
    _Unwind_Backtrace(print, NULL);
    unw_context_t context;
    unw_cursor_t cursor;
    unw_word_t address;
    unw_getcontext(&context);
    unw_init_local(&cursor, &context);
    unw_step(&cursor);
    unw_get_reg(&cursor, UNW_REG_IP, &address);
    printf("%#lx\n", address - 1);
}
void outer(void) { inner(); }
int main(void) { outer(); }
EOF
lfi-clang trace.c -o trace
lfi-run trace | llvm-symbolizer-19 --obj=trace --output-style=GNU | sed -n 1~2p | xargs >names
[[ $(cat names) == "inner outer main "*" outer" ]] || fail "wrong backtrace: $(cat names)"

cat >middle.c <<'EOF'
#include <stdio.h>
static void say(const char **text) { puts(*text); }
void middle(void (*callback)(void)) {
    const char *text __attribute__((cleanup(say))) = "cleaned up";
    callback();
}
EOF
cat >main.cpp <<'EOF'
extern "C" void middle(void (*)());
int main() { try { middle([] { throw 42; }); } catch (int n) { return n; } }
EOF
lfi-clang -O2 -fexceptions -c middle.c
lfi-clang++ main.cpp middle.o -o program
expect_status 42 lfi-run program
expect_equal "$(cat stdout)" "cleaned up"
