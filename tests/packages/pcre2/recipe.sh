# CMake. The JIT is built so that its tests show what happens to it.
# shellcheck shell=bash disable=SC2154 # run.sh sets the variables

build() {
    in_env cmake -B out -G Ninja -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=ON \
        -DPCRE2_SUPPORT_JIT=ON -DPCRE2GREP_SUPPORT_CALLOUT_FORK=OFF -DPCRE2_SUPPORT_LIBZ=OFF
    in_env cmake --build out --parallel 1
}

check() {
    cmake_tests out

    # Two of those scripts stop at an expected failure, so run them again without its cause.
    cd out || return
    export srcdir=$directory
    run_test RunTest-nojit in_env --dir .. ../RunTest nojit
    # RunGrepTest leaves out its test of a bad locale if `which locale` fails.
    mkdir -p no-locale && ln -sf /bin/false no-locale/which
    PATH=$PWD/no-locale:$PATH run_test RunGrepTest-nolocale in_env --dir .. ../RunGrepTest
}
