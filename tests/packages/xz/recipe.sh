# Autoconf and Libtool, with no options.
# shellcheck shell=bash disable=SC2154 # run.sh sets the variables

build() {
    in_env ./configure
    in_env make
}

check() {
    automake_tests
}
