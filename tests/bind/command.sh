#!/usr/bin/env bash
# lfi-bind's options, its list of what it cannot bind, and its errors.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"
# shellcheck source=tests/bind/bind.inc
source "$root/tests/bind/bind.inc"

exports() {
    sed -n 's/^ *{"\(.*\)", .*},$/\1/p' stdout | xargs
}

expect_status 0 stubs "$here/sample.h"
diff - stderr <<'END'
lfi-bind: not bound: is_static: it is static, so no library exports it
lfi-bind: not bound: per_thread: it is thread-local
lfi-bind: not bound: takes_int128: it uses a 128-bit integer
lfi-bind: not bound: takes_long_double: it uses long double
lfi-bind: not bound: takes_struct: it passes a struct or union by value
lfi-bind: not bound: takes_va_list: it takes a va_list
lfi-bind: not bound: the callback takes_odd_callback_callback: it passes a struct or union by value
lfi-bind: not bound: the field mode of box_node_ptr: it is a bit-field
END
expect_text stdout '// Not bound: takes_va_list: it takes a va_list.'
stubs --quiet "$here/sample.h" 2>&1 | cmp - stdout

expect_status 0 stubs -I "$here" sample.h --only 'same_*,next' --only mktime --except 'same_[bcf]*' \
    -DSAMPLE_COUNT=long
expect_equal "$(exports)" 'mktime next same_schar same_ushort'
expect_text stdout '{"next", "l(l)"}'

# Corners of C, and names that collide with generated ones.
cat >odd.h <<END
#include <stdarg.h>
#include <wchar.h>
int old();
int refined();
int refined(long);
__attribute__((overloadable)) int over(int);
__attribute__((overloadable)) int over(float);
__attribute__(($([[ $arch == x86_64 ]] && echo ms_abi || echo aarch64_vector_pcs))) int foreign(int);
int many($(printf 'int, %.0s' {1..48}) int);
_Complex float complex_result(void);
_Float16 half(void);
int bits(_BitInt(7));
int vector(float __attribute__((vector_size(16))));
int bindings_new(void);
int formats(void (*log)(const char *, ...), void (*vlog)(va_list), va_list *list);
typedef struct { int a; } twin;
struct twin { long b; };
typedef int old_type __attribute__((deprecated));
int twin_ptr_new(twin *twin, struct twin *, int lfi_values, int argument_2, old_type, wchar_t pointer);
struct outer { enum inner { A } e; int pointer, value; _Atomic int counter; long rest[]; };
__typeof__(refined) copied;
int arrays(int n, double matrix[n][3], struct outer items[static 1], int function(enum inner));
int deep(int *************);
int café(void) __asm__("a\"b??/");
END
expect_status 0 stubs odd.h
for reason in 'old: it has no prototype' 'over: it is overloaded' 'foreign: it has a calling convention' \
    'many: it has more than 48' 'complex_result: it uses a type' 'half: it uses a type that' \
    'bits: it uses a type that' 'vector: it uses a vector' 'bindings_new: the name of its stub' \
    'formats_log: it is variadic' 'formats_vlog: it takes a va_list' 'counter of box_outer_ptr'; do
    expect_text stderr "$reason"
done
expect_equal "$(exports)" 'arrays a042b077077057 copied deep formats refined twin_ptr_new'
expect_text stdout '{"copied", "i(l)"}'
expect_text stdout 'box_deep(lfi_box *box, lfi_ptr argument_1)'
cp stdout odd_box.h
host_cc -Qunused-arguments -Wall -Wextra -Werror -Wno-deprecated-non-prototype \
    -Wno-deprecated-declarations -Wno-trigraphs -I"$root/build/include" -fsyntax-only -xc <<<'#include "odd_box.h"' -

# A header as Windows saves it, in an odd place.
mkdir -p 'é dir/lib'
printf '\xef\xbb\xbf// caf\xe9\r\n#define S "\xe9"\r\nbool \\\r\nready(void);' >'é dir/lib/a b.h'
expect_status 0 stubs --std c23 -I 'é dir' 'é dir/lib/a b.h'
expect_equal "$(exports)" ready
expect_text stdout '#include "lib/a b.h"'

# refuses MESSAGE ARGUMENT...: and the output stays as it was.
refuses() {
    echo before >out.h
    expect_status 1 stubs -o out.h "${@:2}"
    expect_text stderr "$1"
    expect_equal "$(cat out.h)" before
}
printf 'int f(void);\nunknown g(void);\n' >bad.h
echo '#include <stdio.h>' >empty.h
refuses "bad.h:2: unknown type name 'unknown'" bad.h
refuses "'missing.h' file not found" missing.h
refuses 'there is no function or variable to bind' empty.h
refuses 'cannot bind takes_struct: it passes a struct' "$here/sample.h" --only takes_struct
refuses 'matches "nxet"' "$here/sample.h" --only nxet
refuses 'NEXT is a macro' "$here/sample.h" --only NEXT
refuses 'has the name of a header' out.h
LIBCLANG_PATH=$PWD refuses libclang1-19 odd.h
expect_status 1 stubs odd.h -o missing/out.h
expect_text stderr 'cannot write "missing/out.h"'
expect_status 2 stubs odd.h --prefix 'a b'
expect_status 2 stubs 'a"b.h'
