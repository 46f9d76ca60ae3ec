# Which classes of state run on which processors. leaks.sh sources this.
# shellcheck shell=bash disable=SC2154,SC2034

wraps=("-Wl,--wrap=__sigaction") # see emulator.c

# Sums of lfi_verifier.h's classes. Some include others.
x87=1 x87_control=65 x87_raw=97 mxcsr=2 avx=4 avx512=12 direction=16
without_avx=$((x87_raw | mxcsr | direction))

vectors=(0)
grep -qw avx /proc/cpuinfo && vectors+=("$avx")
grep -qw avx512bw /proc/cpuinfo && vectors+=("$avx512")
everything=$((without_avx | vectors[-1]))
# Each alone, what a library with printf and vectors has, and all together.
singles="$x87 $x87_control $x87_raw $mxcsr $direction ${vectors[*]}"
singles+=" $((x87 | vectors[-1] & avx)) $everything"

every_combination() {
    local a b c d
    for a in 0 $x87 $x87_control $x87_raw; do for b in 0 $mxcsr; do for c in 0 $direction; do
        for d in "${vectors[@]}"; do echo $((a | b | c | d)); done
    done; done; done
}

# emulate MODEL HWCAP2 ALL_STATE. This QEMU has no openat2, so a guest can have no grant. It lets
# arithmetic read an empty x87 register, so a guest has all of the x87 classes or none. Its addresses
# never change, and its MMX leaves two bytes of each register alone, so the judgement is coarse.
emulate() {
    use_machine "$3" HWCAP2="$2" EMULATED=1 COARSE=1 qemu-x86_64 -cpu "$1"
}

plan_brief() {
    use_machine $everything
    for_states "$singles" "${transitions[@]}"
    for_states $everything "${calls[@]}"
    check_controls
    emulate Nehalem 0 $without_avx
    for_states $without_avx "${without_grants[@]}"
}

plan_full() {
    use_machine $everything
    for_states "$(every_combination)" "${transitions[@]}"
    for state in $singles; do
        for_states "$state" "${calls[@]}"
        check_controls
    done
    use_machine $everything HWCAP2=0 # no FSGSBASE
    for_states "$singles" "${transitions[@]}"
    emulate Nehalem 0 $without_avx # no AVX either
    for_states "0 $x87_raw $mxcsr $direction $without_avx" "${without_grants[@]}"
    local hwcap2
    for hwcap2 in 0 2; do
        emulate max $hwcap2 $((without_avx | avx)) # AVX2, but no AVX-512
        for_states "0 $avx $all_state" "${without_grants[@]}"
    done
}
