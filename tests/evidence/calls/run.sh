#!/usr/bin/env bash
# Usage: [SEED=N] CALLS=N [EVERY_ROW=1] run.sh VARIANT   An architecture, or a sanitizer.
# shellcheck source=tests/evidence/calls/audit/audit.inc
source "$(dirname "$0")/audit/audit.inc" "$@"

audited_host "$piece"/host/*.c
mkdir -p tree/{rw/inner,ro/dir,secret}
[[ ! ${ISOLATED-} ]] || mount -t tmpfs dir tree/ro/dir
echo 'no guest may see this' >tree/secret/file
echo kept | tee tree/ro/file >tree/rw/inner/file
(
    cd tree/ro
    cp "$output/$arch"/{program,library} .
    echo | cat program - >other
    head -c 3000 program >broken
    echo '#!/ro/program 5' >script
    echo '#!/ro/loop' >loop
    chmod +x other broken script loop
    : >empty
    ln -s ../secret out
)

# A guest's threads may race for its own memory, which TSan sees the kernel use in these. It
# matches the symbol, though it prints the name without the prefix.
printf 'race_top:interceptor_%s$\n' recvmsg sendmsg pread getrandom >suppressions
export TSAN_OPTIONS=${TSAN_OPTIONS-}:suppressions=$PWD/suppressions:halt_on_error=1

protected() { find tree/{ro,secret,rw/inner} -printf '%p %s %m %n %C@\n'; }
before=$(protected)
run_native ./host fuzz >figures ||
    fail "status $?. To try that seed again: make evidence-calls VARIANTS=$variant SEED=$(<seed) CALLS=0"
expect_equal "$(protected)" "$before"
echo "calls ($variant${ISOLATED:+, with a network}): $(head -n 1 figures)"
