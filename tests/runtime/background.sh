#!/usr/bin/env bash
# In the background of its terminal, lfi-run keeps its timeout, and leaves the modes alone.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/runtime.inc"
if [[ $# == 0 ]]; then
    guest signalled
    mkfifo keys
    exec env --default-signal script --quiet --return --command "bash ${0@Q} on-terminal" /dev/null <>keys
fi
set -m
trap 'kill -KILL $(jobs -p) 2>/dev/null || true' EXIT

# await_state PID STATE: Linux comes to show it so. "-" means gone.
await_state() {
    local tries
    for ((tries = 0; tries < 3000; tries++)); do
        [[ $(cut -d ' ' -f 3 "/proc/$1/stat" 2>/dev/null || echo -) != "$2" ]] || return 0
        sleep 0.02
    done
    fail "process $1 is not in state $2"
}
# ends_with PID STATUS
ends_with() {
    local status=0
    await_state "$1" -
    wait "$1" || status=$?
    expect_equal $status "$2"
}
# The foreground's program sets modes of its own, which are new each time.
set_modes() {
    stty echo eof "^$1"
    modes=$(stty -g)
}

# Reading, changing the modes, tracing and the final report would each stop it.
stty tostop
pids=()
for arguments in 'signalled read' 'signalled read-in-thread' 'signalled quiet' '--trace signalled default'; do
    # shellcheck disable=SC2086
    lfi-run --timeout 1s $arguments >/dev/null &
    pids+=($!)
done
set_modes A
for pid in "${pids[@]}"; do
    ends_with "$pid" 124
done
expect_equal "$(stty -g)" "$modes"
stty -tostop

# It restores the modes that it finds once it is in the foreground.
lfi-run signalled quiet >first &
pid=$!
await_state $pid T
set_modes B
(await_text first ready && kill -USR1 $pid) &
fg %lfi-run || expect_equal $? 138
expect_equal "$(stty -g)" "$modes"

# It changes them in the foreground, and ends in the background.
(await_text second ready && kill -TSTP "$(cat pid)") &
sh -c 'echo $$ >pid; exec lfi-run signalled quiet' >second || expect_equal $? 148
set_modes E
kill -USR1 "$(cat pid)"
kill -CONT "$(cat pid)"
await_state "$(cat pid)" -
expect_equal "$(stty -g)" "$modes"

# Even where Linux would let it.
env --ignore-signal=TTOU lfi-run signalled quiet 2>stderr &
ends_with $! 1
expect_text stderr 'I/O error'
expect_equal "$(stty -g)" "$modes"
