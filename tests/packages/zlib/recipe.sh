# A hand-written configure script, and a makefile that links with -shared. libpng needs the result.
# shellcheck shell=bash disable=SC2154 # run.sh sets the variables

build() {
    in_env ./configure --prefix="$LFI_HOME/$arch"
    in_env make install
}

check() {
    run_test static in_env make teststatic
    run_test shared in_env make testshared
}
