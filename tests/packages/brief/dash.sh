#!/usr/bin/env bash
# Each of scripts/ prints the same under a sandboxed dash as under the host's baseline build.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../../common.sh"

# run_script SCRIPT BUILD [RUNNER]...: in a directory of its own, with the output in BUILD.out.
run_script() {
    local script=$1 build=$2 status=0
    shift 2
    rm -rf "$build" && mkdir "$build"
    cp "$script" "$root/build/dash/$build/src/dash" executables/* "$build"
    env --ignore-environment --default-signal --chdir="$build" "$@" ./dash "${script##*/}" 2>&1 |
        cat >"$build.out" || status=$?
    ((status == 0)) || fail "${script##*/} ended with $status in $build: $(cat "$build.out")"
}

# dash has no chmod, so the `#!` scripts are made for it.
mkdir executables
cat >executables/greet <<'END'
#!./dash -u
echo "$0 has the options $- and $# arguments: $*"
exit 7
END
echo '#! ./greet  one argument ' >executables/nested
echo '#!./absent' >executables/no-interpreter
chmod +x executables/*

for script in "$(dirname "$0")"/scripts/*.sh; do
    run_script "$script" baseline
    expect_equal "$(tail -n 1 baseline.out)" end
    run_script "$script" "$arch" "$root/build/bin/lfi-run" --dir . --timeout 2m
    diff baseline.out "$arch.out" || fail "${script##*/} printed something else in a sandbox"
done
