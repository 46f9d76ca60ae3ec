#!/usr/bin/env bash
# Socket pairs and TCP behave as on Linux, and a server in a guest answers clients outside it.
# shellcheck source=tests/unix/unix.inc
source "$(dirname "$0")/unix.inc"
cases_guest sockets -flfi-sandbox=none
PORT=$(run_native ./sockets print_free_port)
export PORT
check_guest sockets --env "PORT=$PORT" --listen "127.0.0.1:$PORT" --connect "127.0.0.1:$PORT"

cases_guest http
for style in forking threaded polling; do
    exec {server}< <(timeout --signal=KILL 120 lfi-run --listen "127.0.0.1:$PORT" http $style "$PORT")
    read -r -u $server _ || fail "the $style server did not start"
    clients=()
    for _ in 0 1 2; do
        exec {client}<>"/dev/tcp/127.0.0.1/$PORT"
        clients+=("$client")
    done
    # The last is answered while the first two are still waited for.
    for i in 2 1 0; do
        printf 'GET /%s HTTP/1.0\r\n\r\n' $style$i >&"${clients[i]}"
        expect_equal "$(tail -n 1 <&"${clients[i]}")" /$style$i
    done
    expect_equal "$(cat <&$server)" passed
done
