# Its own makefile. package.mk builds and tests the baseline.
# shellcheck shell=bash disable=SC2154 # run.sh sets the variables

baseline=$root/build/test-packages/busybox-baseline

build() {
    # BusyBox assigns to a const pointer. For ARM64, even without guards, Clang reads it too early.
    local compiler=lfi-clang
    [[ $arch == x86_64 ]] || compiler=lfi-gcc
    in_env "$recipes/build.sh" "$arch-$compiler"
}

check() {
    # The arithmetic in bc's tests takes many minutes under QEMU.
    local omitted=
    ! emulated || omitted="bc"
    "$recipes/suites.sh" sandboxed "$directory/suites" $omitted
    # What passes natively must pass here, and fails if it did not run.
    awk -v omitted="^${omitted}_" 'FILENAME == ARGV[1] { passed[$2] = $1 == "PASS"; next }
        { print (passed[$2] ? "PASS" : $1 != "PASS" || $2 ~ omitted ? "SKIP" : "FAIL"), $2 }' \
        suites "$baseline.results" >>"$results"

    # In a network of their own, they can have any port.
    local name
    for name in httpd wget; do
        run_test "loopback-$name" bwrap --unshare-net --unshare-pid --die-with-parent --dev-bind / / \
            --proc /proc "$recipes/loopback.sh" $name "$baseline/busybox"
    done
}
