# BusyBox's own shell runs this, in the tree that suites.sh makes.
# shellcheck shell=dash
/busybox/busybox --install -s /bin
export PATH=/bin HOME=/tmp SHELL=/bin/sh LC_ALL=C.UTF-8 SKIP_INTERNET_TESTS=1

cd /busybox/testsuite || exit
./runtest -v

# These depend on which of two processes runs first, and often fail natively. They get several tries.
cd /busybox/shell/ash_test || exit
racy='ash-misc/exitcode_trap2 ash-misc/exitcode_trap6 ash-psubst/bash_procsub'
for name in $racy; do chmod -x "$name.tests"; done
./run-all
for name in $racy; do
    result=fail
    for _ in $(seq 30); do
        THIS_SH=./ash ./ash "$name.tests" 2>&1 | cmp -s - "$name.right" && result=ok && break
    done
    echo "$name.tests: $result"
done
