#!/usr/bin/env bash
# --gdb gives breakpoints, stepping, variables and backtraces in the guest, and stops at its traps.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/runtime.inc"
command -v "gdb$(! emulated || echo -multiarch)" >/dev/null || skip "gdb is not installed"
guest debugged -O0 -g
program=$'it\'s "$a" program'
mv debugged "$program"
mkdir private
export TMPDIR=$PWD/private

# debug COMMAND...: leaves all that gdb and the guest print in the file stdout.
debug() {
    printf '%s\n' "$@" >commands
    lfi-run --env $'A=two\nlines' --gdb -nx -batch -x commands "$program" "${arguments[@]}" \
        >stdout 2>&1 || fail "gdb failed: $(cat stdout)"
}
expect_frames() {
    local functions
    functions=$(sed -En 's/^#[0-9]+ +(0x[0-9a-f]+ in )?([a-z_]+) .*/\2/p' stdout | xargs)
    [[ $functions == *"$1" ]] || fail "expected the frames $1: $(cat stdout)"
}

arguments=()
debug 'break sum' run 'print node->name' 'print *node->next' step 'print number' finish \
    'watch visits' continue 'delete 2' 'print twice(twice(5))' continue backtrace delete continue \
    <<<'from a pipe'
expect_text stdout '// first line of sum'
expect_text stdout '"on the stack"'
expect_text stdout '{value = 20, name = 0x'
expect_text stdout '"on the heap", next = 0x0}'
expect_text stdout 'twice (number=1)'
expect_text stdout "Value returned is \$4 = 2"
expect_text stdout 'New value = 1'
expect_text stdout "\$5 = 20"
expect_frames 'sum sum main'
expect_text stdout 'total 42, input from a pipe'
expect_text stdout 'exited with code 03'

# A step passes over a runtime call. A second run takes new arguments.
debug 'tbreak process_id' run step step 'run fault' 'print nowhere' backtrace
expect_text stdout '// after the call'
expect_text stdout 'received signal SIGSEGV'
expect_text stdout '// the fault'
expect_text stdout '(int *) 0x0'
expect_frames 'end main'

# An abort is a runtime call, not a fault.
arguments=(abort "two 'words'")
debug run 'frame function main' 'print arguments[2]' backtrace continue
expect_text stdout 'received signal SIGABRT'
expect_text stdout "\"two 'words'\""
expect_frames 'raise abort end main'
expect_text stdout 'exited with code 0206'

expect_equal "$(ls private)" ''

expect_status 125 lfi-run --gdb --timeout 1 "$program"
expect_text stderr 'cannot go with --gdb'
expect_status 127 lfi-run --gdb -batch missing
expect_status 126 lfi-run --gdb -batch -ex run /bin/true
expect_status 125 env PATH=/nowhere "$root/build/bin/lfi-run" --gdb "$program"
expect_text stderr 'install the package gdb'
