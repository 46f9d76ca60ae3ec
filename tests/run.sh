#!/usr/bin/env bash
# Usage: [ARCHES='ARCH...'] [TIME_LIMIT=SECONDS] run.sh TEST...
#
# Runs end-to-end test scripts in parallel, each in an empty directory of its own under
# build/tests. A test passes by exiting with 0, and skips itself by exiting with 77.
#
# A script runs once for each of ARCHES, with $arch set. One in a directory named x86_64 or arm64
# runs for that architecture alone.
set -euo pipefail

root=$(realpath "$(dirname "$0")/..")

if [[ $1 == --one ]]; then
    export arch=$2
    script=$(realpath "$3")
    name=${script#"$root/tests/"}
    directory=$root/build/tests/$arch${SANITIZER:+-$SANITIZER}/${name%.sh}
    rm -rf "$directory"
    mkdir -p "$directory"
    status=0
    (cd "$directory" && timeout --verbose "${TIME_LIMIT-600}" bash "$script") \
        >"$directory.log" 2>&1 </dev/null || status=$?
    name="$name ($arch${SANITIZER:+, $SANITIZER})"
    case $status in
    0) echo "ok   $name" ;;
    77) echo "skip $name: $(tail -n 1 "$directory.log")" ;;
    *) printf 'FAIL %s\n%s\n' "$name" "$(tail -n 30 "$directory.log" | sed 's/^/    /')" ;;
    esac
    exit
fi

list_runs() {
    local script arch own
    for script in "$@"; do
        own=$(basename "$(dirname "$(realpath "$script")")")
        for arch in ${ARCHES-$(uname -m | grep x86_64) aarch64}; do
            if [[ $own == "${arch/aarch64/arm64}" || ($own != x86_64 && $own != arm64) ]]; then
                printf '%s\0' "$arch" "$script"
            fi
        done
    done
}

list_runs "$@" | xargs -0 -r -n 2 -P "$(nproc)" "$0" --one | awk '
    { print; fflush() }
    /^ok / { passed++ } /^FAIL / { failed++ } /^skip / { skipped++ }
    END {
        printf "%d passed, %d failed, %d skipped\n", passed, failed, skipped
        exit (failed > 0)
    }'
