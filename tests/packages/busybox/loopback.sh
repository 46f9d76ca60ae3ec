#!/usr/bin/env bash
# Usage: loopback.sh httpd|wget BASELINE
#
# Runs that applet of ./busybox in a sandbox, against the other one of BASELINE. It leaves its server
# running, for the end of its PID namespace to stop.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../../common.sh"

applet=$1 baseline=$2 address=127.0.0.1:8080
rm -rf loopback && mkdir -p loopback/site/cgi-bin && cd loopback
cp ../busybox site/sh
seq 500000 >site/numbers
cat >site/cgi-bin/echo <<'END'
#!/sh
read -r body
printf 'Content-Type: text/plain\r\n\r\n%s %s %s' "$REQUEST_METHOD" "$QUERY_STRING" "$body"
END
chmod +x site/cgi-bin/echo

await_server() {
    for _ in {1..600}; do
        ! "$baseline" wget -q -O /dev/null "http://$address/numbers" 2>/dev/null || return 0
        sleep 0.1
    done
    fail "nothing answers on $address"
}

# fetches WGET...: several at once, then a file that is missing.
fetches() {
    local n clients=()
    for n in {1..8}; do
        "$@" -q -O - "http://$address/numbers" >"copy-$n" &
        clients[n]=$!
    done
    for n in {1..8}; do
        wait "${clients[n]}"
        cmp "copy-$n" site/numbers
    done
    expect_status 1 "$@" -O - "http://$address/absent"
    expect_text stderr '404 Not Found'
}

sandboxed=(lfi-run --timeout 5m --dir site:/:ro)
if [[ $applet == httpd ]]; then
    expect_status 1 "${sandboxed[@]}" ../busybox httpd -f -p $address
    "${sandboxed[@]}" --listen $address ../busybox httpd -f -p $address &
    await_server
    fetches "$baseline" wget
    expect_equal "$("$baseline" wget -q -O - --post-data=hello "http://$address/cgi-bin/echo?a=1")" \
        'POST a=1 hello'
else
    "$baseline" httpd -f -p $address -h site &
    await_server
    expect_status 1 "${sandboxed[@]}" ../busybox wget -O - "http://$address/numbers"
    expect_text stderr "--connect $address"
    fetches "${sandboxed[@]}" --connect $address ../busybox wget
fi
