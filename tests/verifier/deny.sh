#!/usr/bin/env bash
# --deny refuses a class of instruction that is otherwise accepted, and no other class.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"
# shellcheck source=tests/verifier/link.inc
source "$root/tests/verifier/link.inc"

if [[ $arch == x86_64 ]]; then
    declare -A members=([timers]=rdtsc [cpuid]=cpuid [random]='rdrandl %eax' [cache]='clflush (%rsp)'
        [gathers]='vpgatherdd %ymm2, %gs:(%eax, %ymm1, 4), %ymm0')
    link plain <<<'.globl _start; _start: lock xaddl %eax, (%rsp); prefetcht0 (%rsp)'
else
    declare -A members=([timers]='mrs x0, cntvct_el0' [cpuid]='mrs x0, ctr_el0' [exclusives]='ldaxr w0, [sp]')
    link plain <<<'.arch armv8.1-a; .globl _start; _start: swpal w0, w1, [sp]; mrs x0, dczid_el0'
fi

expect_status 2 lfi-verify --deny nothing plain
read -ra classes < <(sed -n 's/.*\[possible values: \(.*\)\]/\1/p' stderr | tr -d ,)
expect_status 0 lfi-verify "${classes[@]/#/--deny=}" plain

printf '%s\n' '.globl _start; _start:' "${members[@]}" | link all
expect_status 0 lfi-verify all
refused=0
for class in "${classes[@]}"; do
    expect_text <(lfi-verify --help) "- $class: "
    expect_text "$root/docs/lfi-verify.md" "| \`$class\` |"
    if [[ -v members[$class] ]]; then
        expect_status 1 lfi-verify --deny "$class" all
        expect_equal "$(wc -l <stderr)" 1
        expect_text <(tr '[:upper:]' '[:lower:]' <stderr) ": ${members[$class]}: "
        expect_text stderr " denied [$class] ("
        refused=$((refused + 1))
    else
        expect_status 0 lfi-verify --deny "$class" all
    fi
done
expect_equal $refused ${#members[@]}

expect_status 1 lfi-verify --json --deny CPUID,timers --deny timers all
expect_equal "$(jq -c '[.denied, ([.files[0].violations[].rule] | sort)]' stdout)" \
    '[["timers","cpuid"],["cpuid","timers"]]'
