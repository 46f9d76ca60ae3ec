# Meson.
# shellcheck shell=bash

build() {
    in_env meson setup out build/meson -Dbin_tests=true -Dzlib=enabled -Dlzma=disabled -Dlz4=disabled
    in_env ninja -C out -j 1 programs/zstd \
        tests/{datagen,fuzzer,zstreamtest,decodecorpus,fullbench,invalidDictionaries,longmatch,poolTests}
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
    meson_test decodecorpus '-s1 -T0 -n100'
    meson_test fullbench-1 '-i0 -B100000'
    meson_test fullbench-2 '-i0 -B100000'
    meson_test invalidDictionaries
    meson_test longmatch
    meson_test poolTests
    meson_test zstd-fast
    test_compresses_with_threads zstd out/programs/zstd -B1MiB

    if processor_has bmi2; then
        in_env out/programs/zstd --force doc/zstd_compression_format.md -o sample.zst
        test_reaches HUF_decompress4X2_usingDTable_internal_fast_asm_loop out/programs/zstd -t sample.zst
    fi
}
