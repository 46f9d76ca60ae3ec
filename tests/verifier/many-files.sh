#!/usr/bin/env bash
# Many files are checked at once, in one budget of memory, and reported in order.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"
# shellcheck source=tests/verifier/link.inc
source "$root/tests/verifier/link.inc"

link good <<<'.globl _start; _start: trap'
link bad <<<".globl _start; _start: $unguarded"
link_large large 24

# Every file is checked, and the worst verdict is the status.
expect_status 1 lfi-verify bad good bad
expect_equal "$(cut -d: -f1 stderr | xargs)" "bad bad"
expect_status 2 lfi-verify missing bad good
expect_equal "$(cut -d: -f1 stderr | xargs)" "missing bad"
for verdict in '0 good' '1 bad' '2 missing'; do
    expect_status "${verdict% *}" lfi-verify --quiet good "${verdict#* }"
    expect_equal "$(cat stdout stderr)" ""
done

# The slow file comes first, and there are more files than descriptors, or than may wait for it.
files=(large)
for number in {1..400}; do
    files+=(good bad "missing-$number")
done
for jobs in 1 2 16; do
    expect_status 2 prlimit --nofile=32 lfi-verify --jobs $jobs --json "${files[@]}"
    expect_equal "$(jq -r '.files[].path' stdout | xargs)" "${files[*]}"
    expect_equal "$(jq -c '[.files[].verdict] | group_by(.) | map(length)' stdout)" '[401,400,400]'
done

# With room for only one of these at a time, each waits its turn.
[[ $arch == x86_64 ]] && one=49 || one=25
expect_within $((one + 20)) 0 lfi-verify --jobs 8 --max-memory "${one}M" large{,,,,,,,}
expect_status 2 lfi-verify --max-memory '0.02 gib' large bad
expect_text stderr "large: checking it takes at least $one MiB of memory, but --max-memory is 21 MiB"
expect_text stderr "bad: 0x200000 in _start+0x0: "
rm large

# A reader that leaves changes no status, even that of a later file. A full disk does.
exec {closed}> >(:)
wait $!
to() { "${@:2}" >&"$1"; }
exec {full}>/dev/full
for format in --json --sarif; do
    expect_status 1 to $closed lfi-verify $format good{,,,}{,,,}{,,,}{,,,} bad
    expect_equal "$(cat stderr)" ""
    expect_status 2 to $full lfi-verify $format good
    expect_text stderr "lfi-verify: cannot write: No space left"
done
expect_status 0 to $closed lfi-verify --explain memory
expect_status 1 bash -c "lfi-verify bad 2>&$closed"
