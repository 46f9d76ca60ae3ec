#!/usr/bin/env bash
# Interrupts each instruction of the guards and the transitions, in each way. See README.md.
# shellcheck source=tests/evidence/races/races.inc
source "$(dirname "$0")/races.inc"

# list FILE: its instructions, as stepper.c reads them. Padding and traps are left out, and so
# is the rest of a locked instruction, which has a line of its own.
list() {
    llvm-objdump-19 --disassemble --section=.text --no-print-imm-hex "$1" | awk -F '\t' '
        $1 ~ /^ *[0-9a-f]+: / && $2 !~ /^(nop|int3|brk)/ && previous != "lock" {
            split($1, fields, /[: ]+/)
            start = fields[1] == "" ? 2 : 1
            bytes = fields[start + 1]
            text = $2 " " $3 " " $4
            sub(/ *(# |\/\/).*| +$/, "", text)
            print fields[start], substr(bytes, length(bytes) - 1), text
        }
        { previous = $2 }'
}

transitions=$objects/$arch_directory/transition.S.o
list "$transitions" >transitions.listing
ARCH_COPY_OFFSET=0x$(llvm-nm-19 "$transitions" | awk '$3 == "arch_copy" { print $1 }')
export ARCH_COPY_OFFSET
wrapping_host steps "$races"/steps/{libraries,programs,stepper,trials}.c \
    "$embedding/hosts/cases.c" "$here/cases.c" "$embedding/$arch_directory/"{state.c,dirty.s}

# prepare VARIANT: builds ./guest.
prepare() {
    local flags=()
    case $arch/$1 in
    */libraries:*) puppet "${1#*:}" && mv puppet.lfi guest ;;
    aarch64/*) flags=(-flfi-level="${1#*:}") ;;
    *:32) flags=(-DWIDTH=32 -mavx) ;;
    *:64) flags=(-DWIDTH=64 -mavx512bw) ;;
    esac
    [[ $1 == libraries:* ]] || lfi-clang -Wall -Wextra -Werror "$races/steps/guest.c" \
        "$here/cases.c" "${machine[@]}" "${flags[@]}" -o guest
    list guest >guest.listing
}

# Programs differ in their vectors or in their guards. A library's classes are named in puppet.s.
if [[ $arch == x86_64 ]]; then
    modes='X87|X87_MODES|X87_RAW|MXCSR|DIRECTION'
    variants=(programs:16 libraries:0 'libraries:X87|X87_MODES' "libraries:$modes")
    ((vector_width < 32)) || variants+=(programs:32 libraries:YMM)
    ((vector_width < 64)) || variants+=(programs:64 "libraries:$modes|ZMM|MASKS")
else
    variants=(programs:3 'libraries:VECTOR|CONTROL')
    [[ ${BRIEFLY-} ]] || variants+=(programs:0 libraries:0)
fi

# A trial costs QEMU twenty times as much.
if [[ ${BRIEFLY-} ]]; then
    export AGAIN=${AGAIN:-0}
    ! emulated || export FIRST=${FIRST:-5}
elif emulated; then
    export AGAIN=${AGAIN:-16}
fi

[[ ! ${VARIANT-} ]] || variants=("$VARIANT")
for variant in "${variants[@]}"; do
    prepare "$variant"
    (CASES=${variant%%:*} run_cases steps) || fail "VARIANT='$variant' $(whereabouts)"
done
if [[ ${VARIANT-}${SCENARIO-}${KIND-}${STEP-} ]]; then
    echo "$(wc -l <record) interruptions, of those chosen" >figures
    exit
fi

grep -v '^#' "$races/steps/$arch_directory/forms.txt" >forms
awk '$2 == "guest"' record | cut -d ' ' -f 4- | sort -u >struck
while IFS= read -r form; do
    grep -qE -- "$form" struck || fail "no interruption struck a guest at: $form"
done <forms

awk '$2 == "transition" { print $3 }' record | sort -u >reached
awk 'NR == FNR { reached[$1]; next } !($1 in reached)' reached transitions.listing >unreached
{
    echo "$(wc -l <record) interruptions, $(grep -c '^[A-Z_]* guest ' record) of them in guests," \
        "at all $(wc -l <forms) forms of guard"
    cut -d ' ' -f 1 record | sort | uniq -c | sed 's/^ */    /'
    echo "$(wc -l <reached) of the $(wc -l <transitions.listing) instructions of transition.S." \
        "Not reached:"
    sed 's/^\([^ ]*\) ../    \1/' unreached
} >figures

# Some need registers that this processor may lack.
missed=$(grep -cvE '[yz]mm|%k[0-7]' unreached || true)
((missed * 20 < $(wc -l <transitions.listing))) || fail "too little was reached: $(cat figures)"

# The control: where the text still has `ret`, a smashed stack must get out.
if [[ $arch == x86_64 ]]; then
    prepare programs:16
    kind=$(grep -oP '^    X\(\K\w+' "$races/steps/protocol.h" | sed -n '/SMASHED_STACK/=')
    SCENARIO=guards KIND=$((kind - 1)) ./steps programs >verdict || true
    expect_no_text verdict passed
    [[ $(whereabouts) == *'SMASHED_STACK at retq' ]] || fail "the control failed at $(whereabouts)"
fi
