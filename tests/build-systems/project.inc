# Sourced by the tests of a build system. It leaves them in a copy of project/.
# shellcheck shell=bash
# shellcheck source=tests/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"

unset MAKEFLAGS MFLAGS MAKELEVEL
export LFI_HOME=$PWD/home PKG_CONFIG_PATH=$PWD/host
# shellcheck disable=SC2034 # for the tests
installed=$LFI_HOME/$arch
mkdir host
printf '%s\n' 'Name: host' 'Description: host' 'Version: 1' >host/only-on-the-host.pc
cp -r "$root/tests/build-systems/project" project
cd project || exit

in_env() {
    lfi-env --arch "$arch" "$@"
}

# The installed program is a real executable, and the next project can use the installed library.
expect_usable_installation() {
    lfi-verify "$installed/bin/main"
    mkdir next && cp main.c next
    # shellcheck disable=SC2016 # for the inner shell
    in_env sh -c '$CC next/main.c $(pkg-config --cflags --libs greet) -o next/main'
    in_env next/main expected.txt
}
