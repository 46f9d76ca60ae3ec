#!/usr/bin/env bash
# Each exit status of lfi-run, and what a program is started with.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/runtime.inc"
guest tool

expect_status 0 lfi-run tool echo a '' '--dir b' 'é'
expect_equal "$(cat stdout stderr)" '[a][][--dir b][é]'
expect_status 42 lfi-run tool exit 42
expect_status 1 lfi-run tool exit 257
expect_equal "$(echo in | lfi-run tool cat -)" in

SECRET=1 expect_status 0 lfi-run tool env
expect_equal "$(cat stdout)" ''
expect_equal "$(lfi-run --env A=1 --env AB= --env A=2=3 tool env)" '[A=2=3][AB=]'

expect_status 127 lfi-run $'missing\e[2J-é'
expect_text stderr 'missing\x1b[2J-é: cannot open the program: No such file'
# Overlong forms, a surrogate and what lies past U+10FFFF, each beside the nearest character.
expect_status 127 lfi-run $'\xe0\x80\x9b\xe0\xa0\x80 \xf0\x8f\xbf\xbf\xf0\x90\x80\x80'
expect_text stderr '\xe0\x80\x9b'$'\xe0\xa0\x80'' \xf0\x8f\xbf\xbf'$'\xf0\x90\x80\x80'
expect_status 127 lfi-run $'\xed\xa0\x80\xed\x9f\xbf \xf4\x90\x80\x80\xf4\x8f\xbf\xbf'
expect_text stderr '\xed\xa0\x80'$'\xed\x9f\xbf'' \xf4\x90\x80\x80'$'\xf4\x8f\xbf\xbf'

guest tool -flfi-sandbox=none -o unguarded
head -c 5000 tool >truncated
: >empty
mkfifo fifo
truncate -s 2G huge
for program in unguarded truncated empty fifo huge .; do
    expect_status 126 lfi-run "$program" echo ran
    expect_equal "$(cat stdout)" ''
done
rm huge

# The data segment, third in the file, is made to hold the whole file a second time.
cp tool greedy
word() { for shift in 0 8 16 24 32 40 48 56; do printf '\\x%02x' $(($1 >> shift & 255)); done; }
size=$(word "$(stat -c %s greedy)")
printf %b "$(word 0)" | dd of=greedy bs=1 seek=$((64 + 2 * 56 + 8)) conv=notrunc status=none
printf %b "$size$size" | dd of=greedy bs=1 seek=$((64 + 2 * 56 + 32)) conv=notrunc status=none
expect_status 126 lfi-run greedy
expect_text stderr 'segments are larger than the file'

# A closed stream stays closed, though the runtime opens files of its own.
expect_status 1 lfi-run tool cat - <&-
expect_text stderr 'Bad file descriptor'

# The limit that the message names is enough. It covers the emulator too, if there is one.
limited() (ulimit "$1" "$2" && lfi-run tool echo ran)
expect_status 125 limited -v 1000000
needed=$(sed -n 's/.*ulimit -v \([0-9]*\).*/\1/p' stderr)
emulated || ((needed < 4300000)) || fail "needs $needed KiB"
expect_status 0 limited -v "$needed"
expect_status 125 limited -f 1
expect_text stderr 'ulimit -f'
