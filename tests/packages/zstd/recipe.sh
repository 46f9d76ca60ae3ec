# Meson. With multi_thread, the zstd command could compress nothing: it always starts a worker.
# shellcheck shell=bash

build() {
    in_env meson setup out build/meson -Dbin_tests=true -Dmulti_thread=disabled -Dzlib=enabled \
        -Dlzma=disabled -Dlz4=disabled
    in_env ninja -C out -j 1 programs/zstd \
        tests/{datagen,fuzzer,zstreamtest,decodecorpus,fullbench,invalidDictionaries,longmatch}
}

# meson_test NAME [ARGUMENTS]
meson_test() {
    run_test "$1" in_env meson test -C out --no-rebuild --print-errorlogs --timeout-multiplier 0 \
        --test-args="${2-}" "test-$1"
}

check() {
    # The fuzzers would run for minutes from a random seed. These take a count and a seed.
    meson_test fuzzer '-s1 -i20'
    meson_test zstream-1 '-s1 -i20'
    meson_test zstream-3 '-s1 -i20'
    # Again from case 1, past the unit tests, which stop when they cannot ask for workers.
    run_test fuzzer-random in_env out/tests/fuzzer --no-big-tests -s1 -t1 -i100
    run_test zstream-random in_env out/tests/zstreamtest --no-big-tests -s1 -t1 -i100
    meson_test decodecorpus '-s1 -T0 -n100'
    meson_test fullbench-1 '-i0 -B100000'
    meson_test fullbench-2 '-i0 -B100000'
    meson_test invalidDictionaries
    meson_test longmatch
    run_test poolTests in_env sh -c 'ninja -C out tests/poolTests && out/tests/poolTests'
    meson_test zstd-fast

    if processor_has bmi2; then
        in_env out/programs/zstd --force doc/zstd_compression_format.md -o sample.zst
        test_reaches HUF_decompress4X2_usingDTable_internal_fast_asm_loop out/programs/zstd -t sample.zst
    fi
}
