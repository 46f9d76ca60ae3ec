#!/usr/bin/env bash
# Files that processes and threads share: locks, FIFOs, renames, /dev and /proc.
# shellcheck source=tests/unix/unix.inc
source "$(dirname "$0")/unix.inc"
check_guest files
(ulimit -Sn 2048 && lfi-run --dir . files races_leak_nothing)
mkdir -p nested/read-only
(cd nested && lfi-run --dir . --dir read-only:ro ../files directories_are_taken_during_renames)

# /dev and /proc need no grant, and none of these hides them.
mkdir empty
for grants in '' '--dir empty:/' '--dir /:ro' '--dir /dev:ro'; do
    for name in devices descriptor_paths listing_of_dev processes_in_proc nothing_else_in_proc; do
        # shellcheck disable=SC2086
        lfi-run $grants files $name
    done
done
touch empty/1
lfi-run --dir empty:/proc files granted_proc
expect_status 1 lfi-run files failing_probes
expect_no_text stderr lfi-run

# A lent stream gives no more through its path, and keeps the host's flags.
echo kept >log
# shellcheck disable=SC2094
lfi-run files misuse_streams <log >>log
expect_equal "$(cat log)" $'kept\nadded\npassed'
mkfifo lent
exec 3<>lent
lfi-run files nonblocking_stream <&3
(($(awk '/^flags/ { print $2 }' /proc/self/fdinfo/3) & 04000)) && fail "the host's flags changed"

# Only root can make a device.
if mknod device c 5 2 2>stderr; then lfi-run --dir . files device_stays; fi
