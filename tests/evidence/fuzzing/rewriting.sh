#!/usr/bin/env bash
# Usage: arch=ARCH [SEED=N] rewriting.sh TOOL DIRECTORY THOUSANDTHS
#
# Checks that the rewriter's output verifies, and behaves as its input does. DIRECTORY has the
# corpus that fuzz.sh left.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../../common.sh"

programs=$root/tests/evidence/fuzzing/programs tool=$(realpath "$1") directory=$(realpath "$2") share=$3
script=$root/build/lib/lfi/$arch/sandbox.ld
seed=${SEED:-1}
levels=(3) mc_flags=(--x86-relax-relocations=false)
[[ $arch == x86_64 ]] || levels=(0 1 2 3) mc_flags=(--mattr=+all)
rm -rf "${directory:?}/$arch"
mkdir -p "$directory/$arch"
cd "$directory/$arch"

generate() {
    PYTHONPATH=$root python3 -B -m tests.evidence.fuzzing.programs "$arch" "$@"
}

# verifies WHAT LEAST FILE...: the output for these instructions or files verifies, for at least so many.
verifies() {
    local what=$1 least=$2 status=0
    shift 2
    "$tool" "$what" "$arch" "$script" "$@" >"$what.verified" 2>"$what.log" || status=$?
    grep -av '^left ' "$what.log" | tail -n 30 | sed "\$s/^/$arch $what: /"
    ((status == 0)) || fail "see $PWD/$what.log"
    (($(tail -n 1 "$what.log" | cut -d ' ' -f 1) >= least)) || fail "too few $what verified"
}

assemble() {
    llvm-mc-19 --triple="$arch-linux-musl" "${mc_flags[@]}" --no-warn --filetype=obj "$@"
}

# link MODE OBJECT: makes the program `MODE` of these functions.
link() {
    lfi-clang -flfi-sandbox="$1" "$1"-*.o "$2" -o "$1"
}

# behaves NAME: the functions in NAME.s leave the same state with guards as without, at each level.
behaves() {
    local level
    assemble "$1.s" -o native.o
    link none native.o
    run_native ./none >expected
    for level in "${levels[@]}"; do
        lfi-rewrite --arch "$arch" --level "$level" "$1.s" -o rewritten.s
        assemble rewritten.s -o rewritten.o
        link full rewritten.o
        # Guards may split an instruction that this processor lacks into two that it has.
        lfi-run full | awk '(getline native <"expected") > 0 && native ~ /illegal/ { $0 = native } 1' >actual
        if ! diff expected actual >differences; then
            head -n 12 differences
            fail "guards of level $level changed what these functions in $PWD/$1.s do (SEED=$seed)"
        fi
    done
}

for mode in none full; do
    lfi-clang -flfi-sandbox=$mode -O2 -c "$programs/main.c" -o $mode-main.o
    lfi-clang -flfi-sandbox=$mode -c "$programs/arena.s" -o $mode-arena.o
    lfi-clang -flfi-sandbox=$mode -c "$programs/$arch_directory/run.s" -o $mode-run.o
done

corpus=("$directory/corpus/assembly-$arch_directory"/*)
if [[ -e ${corpus[0]} ]]; then
    count=$((share / 5))
    mapfile -t corpus < <(printf '%s\n' "${corpus[@]}" | sed -n "1,${count}p")
    verifies files $((${#corpus[@]} / 5)) "${corpus[@]}"
fi

generate "$seed" instructions $((300 * share)) >instructions.s
verifies instructions 500 instructions.s
generate "$seed" singles instructions.verified >singles.s
behaves singles
ran=$(grep -vc fault expected) faulted=$(grep -c fault expected || true)
echo "$arch runs of single instructions: $ran alike, $faulted faulted alike, failures: 0"
((ran > faulted)) || fail "too few instructions ran"

total=0
for ((round = 0; round < (share + 399) / 400; round++)); do
    for author in person compiler; do
        generate "$seed.$round" $author 200 >$author.s
        behaves $author
        ! grep fault expected || fail "these functions in $PWD/$author.s are wrong (SEED=$seed)"
        total=$((total + $(wc -l <expected)))
    done
done
echo "$arch functions: $total ran alike at ${#levels[@]} level(s), failures: 0"
