#!/usr/bin/env bash
# Stubs pass every kind of value faithfully, and keep the first error.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"
# shellcheck source=tests/bind/bind.inc
source "$root/tests/bind/bind.inc"

lfi-clang -O2 -flfi-library -flfi-export=aligned_alloc "$here/sample.c" -o sample.lfi
stubs --quiet "$here/sample.h" -o sample_box.h
compiles_cleanly sample_box.h
host_cc_with_liblfi -O1 "${strict[@]}" "$here/host.c" -o host
run_native ./host sample.lfi
if ! emulated; then
    g++ -O2 -fstrict-enums "${strict[@]}" -x c++ "$here/host.c" -x none "$liblfi" -o host++
    ./host++ sample.lfi
fi

# Without aligned_alloc there is an error, not a misaligned struct.
lfi-clang -O2 -flfi-library "$here/sample.c" -o plain.lfi
cat >plain.c <<'END'
#include "sample_box.h"
int main(void) {
    lfi_engine *engine;
    lfi_module *module;
    lfi_sandbox *sandbox;
    lfi_bindings bindings;
    if (lfi_engine_new(&engine) || lfi_module_from_file(engine, "plain.lfi", &module) ||
        box_bindings_new(module, &bindings) || lfi_sandbox_new(module, &sandbox))
        return 2;
    lfi_box box;
    lfi_box_open(&box, &bindings, sandbox);
    box_line_ptr_new(&box, 1);
    puts(lfi_error_message(lfi_box_close(&box)));
}
END
host_cc_with_liblfi "${strict[@]}" plain.c -o plain
expect_status 0 run_native ./plain
expect_text stdout 'link with -flfi-export=aligned_alloc'

# Two sets of stubs share a file, but not a box. A program has no bindings.
stubs --prefix other_ --only next "$here/sample.h" -o other.h
cat >two.c <<'END'
#include "other.h"
#include "sample_box.h"
int main(int argc, char **argv) {
    lfi_engine *engine;
    lfi_module *module;
    lfi_sandbox *sandbox;
    lfi_bindings bindings;
    if (lfi_engine_new(&engine) || lfi_module_from_file(engine, argv[argc - 1], &module))
        return 2;
    if (other_bindings_new(module, &bindings) || lfi_sandbox_new(module, &sandbox))
        return 3;
    lfi_box box;
    lfi_box_open(&box, &bindings, sandbox);
    printf("%u ", other_next(&box, 1));
    printf("%u ", box_next(&box, 1));
    puts(lfi_error_message(lfi_box_close(&box)));
}
END
host_cc_with_liblfi "${strict[@]}" two.c -o two
expect_equal "$(run_native ./two sample.lfi)" '2 0 next: the box has the bindings of another header'
lfi-clang "$root/examples/hello.c" -o program
expect_status 3 run_native ./two program
