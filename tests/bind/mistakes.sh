#!/usr/bin/env bash
# The host's compiler catches misuse of the stubs.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"
# shellcheck source=tests/bind/bind.inc
source "$root/tests/bind/bind.inc"

stubs --quiet "$here/sample.h" -o sample_box.h

# compile STATEMENT [OPTION]...
compile() {
    echo "#include \"sample_box.h\"
        double right(lfi_box *, signed char, box_node_ptr, float, bool);
        double wrong(lfi_box *, int, box_node_ptr, float, bool);
        void f(lfi_box *box) { $1; }" >use.c
    host_cc "${strict[@]}" -Qunused-arguments -fsyntax-only "${@:2}" use.c
}

# refuses MESSAGE STATEMENT [OPTION]...
refuses() {
    expect_status 1 compile "${@:2}"
    expect_text stderr "$1"
}

compile 'box_node_total(box, box_node_new(box)); box_visitor_new(box, right); free(lfi_box_close(box))'
refuses "incompatible type 'box_node_ptr'" 'box_node_total(box, box_calls(box))'
refuses "incompatible type 'lfi_ptr'" 'box_sum(box, "host", "", NULL, 0)'
refuses 'is not a pointer' '(void)box_node_new(box)->tag'
refuses 'incompatible function pointer' 'box_visitor_new(box, wrong)'
refuses 'ignoring return value' 'lfi_box_close(box)'
refuses 'count differs in the guest' '(void)box' -DSAMPLE_COUNT=int
compile '_Static_assert(sizeof box_same_colour(box, 0) == 4, "as in the guest")' -fshort-enums
if emulated; then
    lfi-bind --quiet "$here/sample.h" -o sample_box.h
    refuses "these stubs are for $host_arch" '(void)box'
fi
