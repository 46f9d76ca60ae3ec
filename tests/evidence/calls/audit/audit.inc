# Usage: source audit.inc "$@", where the first argument is an architecture or a sanitizer.
#
# Runs the script again in an empty directory, and in namespaces of its own where there are any.
# There a broken guard could reach no network, and write nothing else of the root file system.
# Without them ISOLATED is unset, and no guest is granted an address.
# shellcheck shell=bash
variant=$1
case $variant in
x86_64 | aarch64) arch=$variant SANITIZER= ;;
*) SANITIZER=$variant ;;
esac
script=$(realpath "$0")
piece=$(dirname "$script")
# shellcheck source=tests/embedding/embedding.inc
source "$(dirname "${BASH_SOURCE[0]}")/../../../embedding/embedding.inc"
liblfi=$root/build/evidence/audit/$variant/liblfi.a
output=$root/build/evidence/${piece##*/}

if [[ ${2-} != again ]]; then
    [[ ! -d $output/run-$variant ]] || chmod -R u+rwx "$output/run-$variant"
    rm -rf "$output/run-$variant"
    mkdir -p "$output/run-$variant/tree"
    cd "$output/run-$variant" || exit
    unshare=(unshare --map-root-user --net --mount)
    # shellcheck disable=SC2016 # for the inner shell
    isolate='ip link set lo up && mount --bind . . && cd "$PWD" && mount -t tmpfs -o size=64M tree tree &&
        mount -o remount,bind,ro /'
    if "${unshare[@]}" sh -c "$isolate" 2>/dev/null; then
        ISOLATED=1 exec "${unshare[@]}" sh -c "$isolate"' && exec bash "$@"' sh "$script" "$variant" again
    fi
    unset ISOLATED
fi
export TMPDIR=$PWD

# audited_host SOURCE...: builds ./host
audited_host() {
    host_cc_with_liblfi -O0 -g -Wall -Wextra -Werror "$@" "$here/cases.c" -o host
}
