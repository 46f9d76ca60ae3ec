#!/usr/bin/env bash
# A guest reaches the addresses that it was granted, and no others. All of this runs in a network
# namespace, so that a broken guard could reach nothing.
# shellcheck source=tests/unix/unix.inc
source "$(dirname "$0")/unix.inc"
if [[ ${1-} != isolated ]]; then
    unshare --map-root-user --net ip address add fd00::1 dev lo ||
        skip "needs ip, IPv6 and a network namespace"
    exec unshare --map-root-user --net bash "$0" isolated
fi
ip link set lo up
ip address add fd00::1 dev lo nodad

cases_guest addresses -flfi-sandbox=none
mv addresses echo
exec {echo}< <(exec "${emulator[@]}" ./echo echo_after_strangers)
echo_process=$!
trap 'kill $echo_process' EXIT
read -r -u $echo _

grants=()
for address in 127.0.0.1:8001 '[::1]:8002' '[::]:'{8003,8005} 0.0.0.0:{8004,8005}; do
    grants+=(--listen "$address")
done
for address in 127.0.0.1:{8001,8003,8004,8005,8006,8007} '[::1]:'{8002,8003,8004,8005,8007}; do
    grants+=(--connect "$address")
done
cases_guest addresses
run_guest_cases addresses --memory 64M "${grants[@]}"

# shellcheck source=tests/embedding/embedding.inc
source "$root/tests/embedding/embedding.inc"
servant
host network ../unix/hosts "$embedding/hosts/cases.c" "$here/cases.c"
run_cases network
