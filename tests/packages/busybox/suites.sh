#!/usr/bin/env bash
# Usage: suites.sh native|sandboxed RESULTS [OMITTED_APPLET]
#
# Runs the tests of the BusyBox that was built in this directory, and writes a line for each to
# RESULTS: `PASS|FAIL|SKIP NAME`. Either way it is the only program in its root directory, so it is
# the suites' shell too, and it has no privileges and no network.
set -euo pipefail

mode=$1 results=$2 omitted=${3-}
lfi_run=$(dirname "$0")/../../../build/bin/lfi-run
tree=$PWD/test-root
user=1000

make_tree() {
    [[ ! -e $tree ]] || { chmod -R u+rwx "$tree" && rm -r "$tree"; }
    mkdir -p "$tree"/{bin,usr/bin,etc,tmp,busybox}
    cp -a --parents busybox .config testsuite shell/ash_test "$tree/busybox"
    [[ -z $omitted ]] || rm "$tree/busybox/testsuite/$omitted.tests"
    cp "$(dirname "$0")/inside.sh" "$tree"
    ln -s /busybox/busybox "$tree/bin"
    printf '%s\n' root:x:0:0::/root:/bin/sh "user:x:$user:$user::/tmp:/bin/sh" >"$tree/etc/passwd"
    printf '%s\n' root:x:0: "user:x:$user:" >"$tree/etc/group"
    echo "127.0.0.1 sandbox.test sandbox" >"$tree/etc/hosts"
}

run_suites() {
    local unprivileged=(bwrap --unshare-all --die-with-parent --hostname sandbox
        --uid "$user" --gid "$user" --cap-drop ALL)
    local shell=(/busybox/busybox sh /inside.sh)
    if [[ $mode == native ]]; then
        "${unprivileged[@]}" --bind "$tree" / --dev /dev --proc /proc --clearenv "${shell[@]}"
    else
        "${unprivileged[@]}" --dev-bind / / --proc /proc \
            "$lfi_run" --dir "$tree:/" --timeout 1h "$tree${shell[0]}" "${shell[@]:1}"
    fi
}

make_tree
# Some tests count their descriptors, so they must inherit none but the standard ones.
for descriptor in /proc/self/fd/*; do
    descriptor=${descriptor##*/}
    ((descriptor <= 2)) || exec {descriptor}>&-
done
run_suites 2>&1 | tee "$results.log"
find "$tree/busybox/shell/ash_test" -name '*.fail' -exec tail --verbose {} +

# Names hold spaces, and some repeat.
sed -nE 's/^(PASS|FAIL): /\1 /p; s/^(SKIPPED|UNTESTED): /SKIP /p
    s/^(ash-[^:]*):.* ok$/PASS \1/p; s/^(ash-[^:]*):.*/FAIL \1/p' "$results.log" |
    awk '{ name = substr($0, 6); gsub(/[ \t]/, "_", name)
        print $1, name (seen[name]++ ? "#" seen[name] : "") }' >"$results"
