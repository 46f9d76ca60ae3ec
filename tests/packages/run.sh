#!/usr/bin/env bash
# Usage: run.sh build PACKAGE ARCH SOURCE
#        run.sh check PACKAGE ARCH
#
# Calls the function `build` or `check` of PACKAGE/recipe.sh, in a copy of SOURCE under
# build/test-packages/ARCH. `check` reports each test through the functions below. Those that fail
# must be exactly those in PACKAGE/expected-failures, whose lines are `ARCH|all TEST CAUSE`.
step=$1 package=$2 arch=$3
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

recipes=$root/tests/packages/$package
directory=$root/build/test-packages/$arch/$package
results=$directory.results
log=$directory.$step.log
export LFI_HOME=$root/build/test-packages/installed LC_ALL=C
# The make that runs this one already fills every core.
unset MAKEFLAGS MFLAGS MAKELEVEL

# in_env [LFI_ENV_OPTION]... COMMAND...
in_env() {
    lfi-env --arch "$arch" "$@"
}

# run_test NAME COMMAND...: a test that passes by exiting with 0.
run_test() {
    local name=$1 result=PASS
    shift
    "$@" || result=FAIL
    echo "$result $name" >>"$results"
}

# automake_tests MAKE_ARGUMENT...: runs `make check`.
automake_tests() {
    find . -name '*.trs' -delete
    in_env make --keep-going check "$@" || true
    find . -name '*.trs' -exec grep -H '^:global-test-result:' {} + |
        sed -E 's|^(.*/)?(.*)\.trs:.* (.*)|\3 \2|; s/^XFAIL/PASS/; s/^(XPASS|ERROR)/FAIL/' >>"$results"
}

# cmake_tests BUILD_DIRECTORY [CTEST_ARGUMENT]...
cmake_tests() {
    rm -f "$directory/junit.xml"
    in_env ctest --output-on-failure --output-junit "$directory/junit.xml" --test-dir "$@" || true
    sed -nE 's/.*<testcase name="([^"]*)".* status="([a-z]*)".*/\2 \1/p' "$directory/junit.xml" |
        sed -E 's/^run/PASS/; s/^disabled/SKIP/; s/^[a-z]+/FAIL/' >>"$results"
}

# test_reaches FUNCTION PROGRAM [ARGUMENT]...: a test that an optimised routine was built, and is
# chosen at run time. A copy of PROGRAM must stop at a trap that is put at the routine's start.
test_reaches() {
    run_test "reaches-$1" reaches "$@"
}

reaches() {
    local name=$1 copy=$directory/trapped address bytes offset start trap status=0
    cp "$2" "$copy"
    read -r address bytes < <(llvm-objdump-19 --disassemble-symbols="$name" "$copy" |
        sed -nE 's/^ +([0-9a-f]+): ([0-9a-f ]+).*/0x\1 \2/p') || return
    read -r offset start < <(llvm-readelf-19 --segments "$copy" | awk '$1 == "LOAD" { print $2, $3 }')
    trap='\x20\x00\x20\xd4' # brk
    [[ $arch == aarch64 ]] || trap=$(sed -E 's/.. ?/\\xcc/g' <<<"$bytes") # int3, for each byte
    printf %b "$trap" | dd of="$copy" bs=1 seek=$((address - start + offset)) conv=notrunc status=none
    in_env "$copy" "${@:3}" >/dev/null 2>"$copy.log" || status=$?
    cat "$copy.log"
    ((status == 133)) && grep -q "#0 .* in _\?$name\b" "$copy.log"
}

# test_compresses_with_threads HOST_COMMAND PROGRAM [OPTION]...: a test that -T2 starts more threads
# than -T1, and that both PROGRAM and the host's own command can undo it.
test_compresses_with_threads() {
    run_test two-threads compresses_with_threads "$@"
}

compresses_with_threads() {
    local count started=()
    seq 1000000 >numbers
    for count in 1 2; do
        lfi-run --trace "${@:2}" -T$count <numbers >packed 2>trace || return
        started[count]=$(grep -c 'clone(.*CLONE_THREAD' trace)
    done
    echo "-T1 started ${started[1]} threads, and -T2 ${started[2]}"
    ((started[2] >= 2 && started[2] > started[1])) &&
        lfi-run "$2" -d -T2 <packed | cmp - numbers && "$1" -d <packed | cmp - numbers
}

# processor_has FLAG: for routines that only some x86-64 processors can run.
processor_has() {
    [[ $arch == x86_64 ]] && grep -qw "$1" /proc/cpuinfo
}

expected_failures() {
    [[ ! -e $recipes/expected-failures ]] ||
        awk -v arch="$arch" '$1 == arch || $1 == "all" { print $2 }' "$recipes/expected-failures"
}

judge() {
    local surprises
    surprises=$(diff --unchanged-line-format= --old-line-format='    did not fail: %L' \
        --new-line-format='    failed: %L' <(expected_failures | sort) \
        <(sed -n 's/^FAIL //p' "$results" | sort)) || true
    grep -q ^PASS "$results" || surprises+=$'\n    no test passed'
    if [[ $surprises ]]; then
        printf 'FAIL %s (%s): see %s\n%s\n' "$package" "$arch" "$log" "$surprises"
        return 1
    fi
    awk -v name="$package ($arch)" '{ count[$1]++ } END {
        printf "ok   %s: %d passed, %d failed as expected, %d skipped\n", name, count["PASS"],
            count["FAIL"], count["SKIP"] }' "$results"
}

if [[ $step == build ]]; then
    echo "Building $package for $arch"
    rm -rf "$directory" && mkdir -p "$(dirname "$directory")"
    cp -a "$4" "$directory"
fi
: >"$results"
# shellcheck source=/dev/null
source "$recipes/recipe.sh"
report_broken_step() {
    printf 'FAIL %s (%s): cannot %s; see %s\n' "$package" "$arch" "$step" "$log"
    tail -n 20 "$log" | sed 's/^/    /'
}
cd "$directory"
trap report_broken_step ERR
("$step") >"$log" 2>&1 </dev/null
trap - ERR
[[ $step == build ]] || judge
