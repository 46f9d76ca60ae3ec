#!/usr/bin/env bash
# -shared makes an archive that links as the shared library would.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

hidden='__attribute__((visibility("hidden"))) int own(void)'
echo 'int calls; int base(void) { return ++calls; }' >base.c
echo "$hidden { return 10; } int base(void); int left(void) { return own() + base(); }" >left.c
echo "$hidden { return 20; } int base(void), hook(void); int right(void) { return own() + base() + hook(); }" >right.c
echo 'int hook(void) { return 0; } int puts(const char *);
    __attribute__((constructor)) static void start(void) { puts("loaded"); }' >extra.c
cat >main.c <<'END'
int printf(const char *, ...), left(void), right(void); int hook(void) { return 100; }
int main(void) { int first = left(); printf("%d %d\n", first, right()); }
END
echo '{ global: left; local: *; };' >versions

mkdir -p home/"$arch"/{lib,include}
export LFI_HOME=$PWD/home
touch "home/$arch/include/base.h"
lfi-clang -fPIC -shared base.c -o "home/$arch/lib/libbase.so"
for lto in -fno-lto -flto=thin; do
    expect_status 0 lfi-clang -Werror -fPIC -shared "$lto" -include base.h left.c -lbase -lm -o libleft.so.1 \
        -Wl,-soname,libleft.so.1,--version-script=versions,--no-undefined
    expect_equal "$(cat stderr)" ""
    lfi-clang -fPIC -shared "$lto" right.c extra.c -lbase -o libright.so
    lfi-clang main.c libleft.so.1 -L. -Wl,-Bdynamic -lright -Wl,-rpath,"$PWD",--export-dynamic -o program
    expect_equal "$(lfi-run program)" $'loaded\n11 122'
done

lfi-clang -shared libleft.so.1 libright.so -o libboth.so
expect_equal "$(llvm-ar-19 t libboth.so)" $'libleft.so.o\nlibbase.o\nlibright.o'

expect_status 1 lfi-clang -shared left.c -lmissing -o libright.so
expect_text stderr "unable to find library -lmissing"
[[ ! -e libright.so ]] || fail "a failed link left its output"
