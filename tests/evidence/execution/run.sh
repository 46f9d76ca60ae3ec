#!/bin/bash
# arch=ARCH run.sh DIRECTORY SEED PROGRAMS PERCENT: generates programs with the tools in DIRECTORY,
# steps through them, and runs some in the real runtime. PERCENT of the allowlist must be covered.
# shellcheck source=tests/common.sh
. "$(dirname "$0")/../../common.sh"
tools=$1 seed=$2 programs=$3 percent=$4

work=$(mktemp -d "$tools/run.XXXXXX")
trap 'rm -r "$work"' EXIT
trap 'echo "To repeat: make evidence-execution ARCHES=$arch SEED=$seed EXECUTION_PROGRAMS=$programs" >&2' ERR
ulimit -c 0

"$tools/generate" "$seed" "$programs" >"$work/programs"
report=$(
    run_native "$tools/step" "$seed" "$work/endings" <"$work/programs" &&
        python3 "$(dirname "$0")/coverage.py" "$arch" "$work/endings" "$percent" &&
        # Last, because under QEMU only stepping can stop a system call.
        run_native "$tools/hosted" "$seed" $((programs / 4)) <"$work/programs"
)
printf 'Execution on %s, seed %s:\n%s\n  failures: 0\n' "$arch" "$seed" "$report"
