#!/usr/bin/env bash
# An installed tree works wherever it is moved, through links, and for a host that links liblfi.
# shellcheck source=tests/install/install.inc
source "$(dirname "$0")/install.inc"

make_from_build install DESTDIR="$PWD/stage's root" PREFIX=/opt/lfi
prefix="$PWD/moved, with spaces"
mv "stage's root/opt/lfi" "$prefix"
mkdir links
ln -s "$prefix"/bin/* links
compiles_and_runs "$PWD/links" "$arch"

cat >host.c <<'END'
#include <lfi.h>
int main(int count, char **arguments) {
    lfi_engine *engine;
    lfi_module *module;
    lfi_sandbox *sandbox;
    int status = 1;
    return lfi_engine_new(&engine) || lfi_module_from_file(engine, arguments[1], &module) ||
           lfi_sandbox_new(module, &sandbox) || lfi_sandbox_set_stream(sandbox, 1, 1) ||
           lfi_sandbox_run(sandbox, NULL, NULL, &status) || status;
}
END
libraries=$prefix/lib$(! emulated || echo "/lfi/$arch")
for package in lfi:0 lfi-shared:1; do
    # pkg-config escapes spaces for a shell to read, as make's would.
    eval "host_cc host.c -o host $(PKG_CONFIG_PATH=$libraries/pkgconfig pkg-config --cflags --libs "${package%:*}")"
    expect_equal "$(run_native ./host hello)" 'C++'
    expect_equal "$(llvm-readelf-19 --dynamic host | grep -c 'NEEDED.*\[liblfi.so.0]')" "${package#*:}"
done

echo 'LFI_IMPORT int host(void); int guest(void) { return host(); }' >library.c
"links/$arch-lfi-clang" -flfi-library -include lfi_guest.h library.c -o library.lfi

links/lfi-run --gdb -nx -batch -ex 'break main' -ex run hello >stdout
expect_text stdout 'Breakpoint 1, '

mkdir project
echo 'all: program; ./program' >project/Makefile
cp hello.c project/program.c
(cd project && MAKEFLAGS='' ../links/lfi-env --arch "$arch" make) >stdout
expect_text stdout 'C 8'

# Each missing tool is named with its package.
mkdir few
for missing in clang-19:clang-19 llvm-mc-19:llvm-19 ld.lld-19:lld-19; do
    expect_status 1 env PATH="$PWD/few" "links/$arch-lfi-clang" hello.c -o hello
    expect_text stderr install
    expect_text stderr " ${missing#*:}"
    ln -s "$(command -v "${missing%:*}")" few
done
