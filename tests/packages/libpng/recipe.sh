# Autoconf and Libtool. It finds the zlib that was installed before it.
# shellcheck shell=bash disable=SC2154 # run.sh sets the variables

build() {
    # Debian adds a test by a patch, which can neither update Makefile.in nor set a mode.
    autoreconf --install --force
    chmod +x tests/pnggetset
    in_env ./configure --enable-hardware-optimizations
    in_env make
}

check() {
    automake_tests
    local routine=png_read_filter_row_paeth4_sse2
    [[ $arch == x86_64 ]] || routine=png_read_filter_row_paeth4_neon
    test_reaches $routine ./pngtest pngtest.png
}
