#!/usr/bin/env bash
# --listen and --connect grant an address each, and a refused guest gets a hint that works.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/runtime.inc"
guest peer
guest peer -flfi-sandbox=none -o native
trap 'kill -KILL $(jobs -p) 2>/dev/null || true' EXIT

# serve COMMAND...: starts a server, and sets $port.
serve() {
    : >server
    "$@" >>server &
    await_text server port
    read -r _ port <server
}
greets() {
    expect_equal "$("$@")" hello
    wait $!
}
hints() {
    expect_status 1 lfi-run "${@:2}"
    expect_text stderr "$1"
}

addresses=(127.0.0.1)
! grep -qs ' lo$' /proc/net/if_inet6 || addresses+=(::1)
for address in "${addresses[@]}"; do
    serve "${emulator[@]}" ./native serve "$address" 0
    grant=$address:$port word=$grant
    [[ $address != *:* ]] || grant=[$address]:$port word="'$grant'"

    hints "access to $grant; --connect $word would grant it" --listen "$grant" peer fetch "$address" "$port"
    greets lfi-run --connect "$grant" peer fetch "$address" "$port"
    hints "; --listen $word would grant it" --connect "$grant" peer serve "$address" "$port"

    serve lfi-run --listen "localhost:$port" peer serve "$address" "$port"
    greets lfi-run --connect "127.0.0.2:$port" --connect "LocalHost:$port" peer fetch "$address" "$port"
done

hints "--listen localhost:$port would grant it for this machine" peer serve 0.0.0.0 "$port"
serve lfi-run --listen "localhost:$port" peer serve 0.0.0.0 "$port"
greets run_native ./native fetch 127.0.0.1 "$port"
hints 'only a fixed port' peer serve 127.0.0.1 0
