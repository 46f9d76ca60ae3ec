#!/usr/bin/env bash
# Usage: arch=ARCH LIBLFI_OBJECTS=... leaks.sh full|brief
# README.md says what this checks.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/../../runtime/runtime.inc"
leaks=$root/tests/evidence/leaks
extent=$1
export SEED=${SEED:-1} LC_ALL=C
most_rounds=6

directory=$root/build/evidence/leaks/$arch-$extent
rm -rf "$directory"
mkdir -p "$directory/programs"
cd "$directory"
(($(</proc/sys/kernel/randomize_va_space) > 0)) || fail "this needs addresses to be randomised"

# Building -----------------------------------------------------------------------------------------

# list_calls TABLE...
list_calls() {
    printf '%s\n' '#include "calls/table.h"' '#define NAME(name) name' "${@/%/(NAME)}" |
        clang-19 -E -P -iquote "$root/runtime" -iquote "$root/runtime/$arch_directory" - |
        tr -s ' ' '\n' | grep . | sort
}

# It takes liblfi's own objects, since the archive hides the names that it wraps.
build_host() {
    local names objects
    mapfile -t names <table-program
    read -ra objects <<<"${LIBLFI_OBJECTS:?use make}"
    host_cc -O1 -g -Wall -Wextra -Werror -I"$root/"{runtime,verifier}/include -o host \
        "$leaks"/host/*.c "$leaks/$arch_directory/"{*.c,secrets.s} "$here/cases.c" \
        "${objects[@]}" -lm -DHANDLERS="$(printf 'PLANT_BEFORE(%s) ' "${names[@]}")" \
        "${names[@]/#/-Wl,--wrap=call_}" -Wl,--wrap={malloc,aligned_alloc,realloc,free,getauxval} \
        "${wraps[@]}"
    lfi-clang -c -O1 -Wall -Wextra -Werror -ffreestanding -mgeneral-regs-only \
        -fno-asynchronous-unwind-tables "$leaks"/guest/*.c
    guest_objects=(./*.o)
}

# build_guests STATE PROGRAM LIBRARY
build_guests() {
    local is_library=0 name
    for name in "$2" "$3"; do
        llvm-mc-19 --triple="$arch" --filetype=obj -I "$leaks" --defsym STATE="$1" \
            --defsym LIBRARY=$((is_library++)) "$leaks/$arch_directory/guest.s" -o machine.obj
        ld.lld-19 --script "$root/tests/embedding/layout.ld" machine.obj "${guest_objects[@]}" -o "$name"
    done
}

# Judging ------------------------------------------------------------------------------------------

# play CASE ROUND: leaves the places of its leaks and suspects in the file `found`.
play() {
    local command=(env "SEED=$SEED" "ROUND=$2" "STATE=$state" "ALL_STATE=$all_state"
        "${machine[@]}" ./host "$1")
    reproduction="(cd $directory && ${command[*]})"
    if ! timeout --signal=KILL "${CASE_LIMIT-300}" "${command[@]}" >output ||
        [[ $(tail -n 1 output) != passed ]]; then
        fail "the host failed: $reproduction"
    fi
    awk -F '\t' -v calls="called-${1%_*}" '
        $1 == "called" { print $2 >>calls }
        $1 == "counts" { print >>"counts" }
        $1 == "leak" || $1 == "suspect" { print $2 }' output | sort -u >found
}

# narrow_down CASE ROUND: leaves in `suspects` what every round so far has found.
narrow_down() {
    play "$@"
    if (($2 > 1)); then comm -12 suspects found >both && mv both found; fi
    mv found suspects
}

examine() {
    local round
    for ((round = 1; round <= most_rounds; round++)); do
        narrow_down "$1" $round
        ! grep -a -m 20 ^leak output || fail "leaks: $reproduction"
        [[ -s suspects ]] || return 0
    done
    head -n 20 suspects
    fail "these came in all $most_rounds rounds: $reproduction"
}

# The judge must find what the host plants on purpose, round after round.
check_controls() {
    local round control
    for round in 1 2 3; do narrow_down controls $round; done
    for control in "registers, getppid: a rival's secret" "stack address, entry: an address" \
        "another slot, entry: an address" "low half, entry: the low" "high half, entry: the high" \
        "one byte of the host's, entry: the host's" "one byte of a rival's, entry: a rival's" \
        "hexadecimal, entry: an address in hex" "decimal, entry: an address in decimal"; do
        grep -qF "control, $control" suspects || fail "missed '$control': $reproduction"
    done
}

# expect_calls KIND [EXCEPTION]...: that kind of guest has made each call that it can.
expect_calls() {
    (($(wc -l <"table-$1") > 100)) || fail "cannot read the table of calls"
    local missing
    missing=$(printf '%s\n' "${@:2}" | sort -u - "called-$1" | comm -23 "table-$1" -)
    [[ -z $missing ]] || fail "no $1 made these calls: $missing"
}

# What runs ----------------------------------------------------------------------------------------

without_grants=(library_transitions library_generations program_transitions)
transitions=("${without_grants[@]}" program_switches)
calls=(library_calls program_calls)

# use_machine ALL_STATE COMMAND...: a rival touches all the state that the machine has.
use_machine() {
    all_state=$1
    machine=("${@:2}")
    build_guests "$all_state" programs/rival rival-library
}

# for_states 'STATE...' CASE...
for_states() {
    local name
    for state in $1; do
        build_guests "$state" program library
        for name in "${@:2}"; do examine "$name"; done
        echo "$state ${machine[*]}" >>configurations
    done
}

# shellcheck source=tests/evidence/leaks/x86_64/plan.inc
source "$leaks/$arch_directory/plan.inc"
list_calls RUNTIME_CALLS PROGRAM_CALLS >table-program
list_calls RUNTIME_CALLS >table-library
build_host
"plan_$extent"

expect_calls program
# In a library these cannot return, or cannot succeed.
expect_calls library exit exit_group pause rt_sigsuspend setpgid setsid
awk -F '\t' -v arch="$arch" -v calls="$(wc -l <table-program)" \
    -v configurations="$(sort -u configurations | wc -l)" '
    { dumps += $2; bytes += $3; checks += $4 }
    END {
        printf "leaks, %s: %d runtime calls, %d pairs of state classes and processor, %d dumps ", \
            arch, calls, configurations, dumps
        printf "(%.1f GB), %d checks of the host\047s modes; failures: 0\n", bytes / 1e9, checks
    }' counts
