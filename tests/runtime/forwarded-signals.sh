#!/usr/bin/env bash
# Signals from kill and from a terminal reach the guest, and lfi-run ends and stops as it does.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/runtime.inc"
guest signalled
trap 'kill -KILL $(jobs -p) 2>/dev/null || true' EXIT

# start MODE [ENV_OPTION]
start() {
    : >screen
    env --default-signal "${@:2}" lfi-run signalled "$1" >>screen 2>stderr &
    await_text screen ready
}
ends_with() {
    local status=0
    wait $! || status=$?
    expect_equal $status "$1"
}

start handle
for name in HUP TERM USR1 ALRM XCPU PWR INT QUIT WINCH CONT; do
    kill -$name $!
    await_text screen "parent got $name"
done
await_text screen 'child got CONT'
await_text screen 'child got WINCH'
kill -USR2 $!
ends_with 7
expect_equal "$(sed -n 's/child got //p' screen | sort | xargs)" 'CONT INT QUIT WINCH'

start default
kill -TERM $!
ends_with 143
expect_equal "$(cat stderr)" ''

start handle --ignore-signal=HUP,INT
kill -HUP $! && kill -INT $! && kill -USR2 $!
ends_with 7
expect_equal "$(cat screen)" ready

# From here on, a user types at a shell.
mkfifo keys
exec 3<>keys
env --default-signal script --quiet --command 'exec bash --norc --noediting +o history -i' /dev/null \
    <keys >>screen 3>&- &
# press KEYS TEXT...: the screen then shows each TEXT.
press() {
    local text
    : >screen
    printf %b "$1" >&3
    for text in "${@:2}"; do
        await_text screen "$text"
    done
}
press 'PS1="status=\\$?>"\n' 'status=0>'

press 'lfi-run --timeout 10m signalled handle\n' ready
press '\003' 'parent got INT' 'child got INT'
press '\034' 'parent got QUIT' 'child got QUIT'
press '\032' Stopped 'status=148>'
press 'tty >name; fg\n' 'parent got CONT' 'child got CONT'
stty -F "$(cat name)" rows 33
await_text screen 'parent got WINCH'
await_text screen 'child got WINCH'
press '\032' Stopped
press 'kill -USR2 %%; fg\n' 'status=7>'

# A script goes on after Ctrl-C unless its command died of the signal itself.
press "bash -c 'lfi-run signalled default; exit 5'\n" ready
press '\003' 'status=130>'
expect_no_text screen lfi-run

# It stops even if no stream is the terminal.
: >log
press 'lfi-run signalled default </dev/null >log 2>&1\n'
await_text log ready
press '\032' Stopped
press 'kill -USR1 %%; fg\n' 'status=138>'

# The terminal's modes come back. This shell would not see to that.
press "stty -g >before; sh -c 'trap : INT; lfi-run signalled quiet; stty -g >after'\n" ready
press '\003' 'status=0>'
expect_equal "$(cat after)" "$(cat before)"

# The terminal goes away.
: >log
press 'echo $$ >leader; exec lfi-run --timeout 10m signalled handle >>log\n'
await_text log ready
kill -KILL $!
await_text log 'parent got HUP'
await_text log 'child got HUP'
kill -USR2 "$(cat leader)"
