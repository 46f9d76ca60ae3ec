#!/usr/bin/env bash
# The benchmark's counter gives a known count, and leaves out the runtime.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../../common.sh"

cat >loop.s <<'EOF'
    .globl _start
_start:
    mov x1, #1000
1:  tbz x1, #0, 2f
    add x2, x2, #1
2:  add x3, x3, #1
    subs x1, x1, #1
    b.ne 1b
leave:
    mov x0, #0
    mov x8, #94 // exit_group
    svc #0
EOF
in_loop=$((1 + 1000 * 4 + 500))

count() {
    PYTHONPATH=$root PYTHONPYCACHEPREFIX=$root/build/pycache python3 - "$1" <<'EOF'
import sys
from pathlib import Path
from bench.arm64.profile import counted, find_qemu, read_log
from bench.executable import Executable
from bench.workload import Step
log = Path(f"{sys.argv[1]},log")
program = counted(Executable.read(Path(sys.argv[1])), find_qemu() or sys.exit(77), log)
Step(arguments=(), readable=(), result=Path.cwd() / "result", writes=None).run(program)
print(read_log(log, runs=1).total())
EOF
}

lfi-clang -nostdlib -flfi-sandbox=none loop.s -o baseline
actual=$(count baseline) || { (($? == 77)) && skip "no QEMU with plugins"; }
expect_equal "$actual" $((in_loop + 3))

lfi-clang -nostdlib loop.s -o sandboxed
llvm-objdump-19 --disassemble-symbols=leave sandboxed >leave
to_leave=$(grep -P '^ +\w+:' leave | grep -n -m 1 blr | cut -d: -f1)
expect_equal "$(count sandboxed)" $((in_loop + to_leave))
