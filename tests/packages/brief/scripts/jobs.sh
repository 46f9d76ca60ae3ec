# shellcheck shell=dash
spin() { while :; do :; done; }
await() { until [ -e "$1" ]; do :; done; }
# Whether dash names the signal depends on when it learns of it.
report() {
    wait "$2" 2>/dev/null
    echo "$1: $?"
}

jobs=
for status in 1 2 3 4 5 6 7 8; do
    (exit $status) &
    jobs="$! $jobs"
done
for job in $jobs; do report exited "$job"; done
report "not a child" $$

spin &
first=$!
spin &
second=$!
jobs
kill -0 $first && echo alive
kill $first
report terminated $first
kill -0 $first 2>/dev/null || echo gone
kill -s STOP $second
kill -s KILL $second
report "killed while stopped" $second

{ trap 'exit 9' CONT && : >ready && spin; } &
await ready
kill -s STOP $!
kill -s CONT $!
report continued $!

{ : >started && await go && exit 6; } &
await started
kill -s INT $!
: >go
report "in the background, SIGINT is ignored" $!

{ read -r line || echo "and the input is empty"; } &
wait
echo piped | { read -r line && echo "$line in the background"; } &
wait
( (await orphaned && echo "an orphan goes on" && : >finished) &)
: >orphaned
await finished
echo end
