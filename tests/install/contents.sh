#!/usr/bin/env bash
# The tarball is reproducible and complete, and uninstalling leaves what was there before.
# shellcheck source=tests/install/install.inc
source "$(dirname "$0")/install.inc"
! emulated || skip "one tree serves both architectures"

make_from_build dist DIST="$PWD/first/lfi.tar.gz"
(umask 077 && TZ=Asia/Tokyo LC_ALL=C make_from_build dist DIST="$PWD/second/lfi.tar.gz")
cmp first/lfi.tar.gz second/lfi.tar.gz
tar -xf first/lfi.tar.gz
stands_alone lfi "$root"
compiles_and_runs lfi/bin "$arch"
for part in musl mimalloc llvm linux-headers glibc libgcc rust crates/goblin; do
    grep -rqiE 'copyright|license' lfi/share/doc/lfi/licences/$part* || fail "no licence for $part"
done

for program in lfi/bin/*; do
    name=${program##*/}
    mandoc -Tlint -Werror "lfi/share/man/man1/$name.1"
    bash -n "lfi/share/bash-completion/completions/$name"
    zsh -n "lfi/share/zsh/site-functions/_$name"
    fish --no-config -n "lfi/share/fish/vendor_completions.d/$name.fish"
done

# bash_completes COMMAND PREVIOUS WORD
bash_completes() (
    # shellcheck disable=SC1090
    source "lfi/share/bash-completion/completions/$1"
    COMP_LINE="$*" COMP_POINT=${#COMP_LINE}
    "_${1//[^a-z0-9]/_}" "$1" "${3##*=}" "$2"
    echo "${COMPREPLY[*]}"
)
expect_equal "$(bash_completes lfi-clang++ -O2 -flfi-sandbox=n)" none
expect_equal "$(bash_completes lfi-rewrite --arch a)" aarch64
expect_equal "$(fish --no-config -c 'source lfi/share/fish/vendor_completions.d/lfi-run.fish
    complete --do-complete "lfi-run --me"')" $'--memory\tLimits the accessible memory of all processes together'

# The docs, and so the pages and completions, have each option that a command lists.
for name in lfi-run lfi-verify lfi-rewrite lfi-env lfi-bind; do
    mandoc -Tascii -Owidth=1000 "lfi/share/man/man1/$name.1" | sed 's/.\x08//g' >page
    "lfi/bin/$name" --help | grep -oE '^ +(-., )?--?[a-z0-9-]+' | grep -oE -- '-[a-z0-9-]+' |
        grep -vE '^(-h|--help|--version)$' >options
    while read -r option; do
        [[ $option == --output ]] && option=-o
        expect_text page "$option"
        [[ " $(bash_completes "$name" x -) " == *" $option"[\ =]* ]] || fail "$name: $option"
    done <options
done

# Installing twice drops what only the first had. Others' files and directories stay.
mkdir -p prefix/{bin,include} && touch prefix/bin/other
find prefix | sort >before
make_from_build install PREFIX="$PWD/prefix"
touch prefix/bin/lfi-old && echo bin/lfi-old >>prefix/lib/lfi/installed-files
make_from_build install PREFIX="$PWD/prefix"
expect_equal "$(diff -rq --no-dereference --exclude=installed-files lfi prefix || true)" \
    'Only in prefix/bin: other'
make_from_build uninstall PREFIX="$PWD/prefix"
find prefix | sort | diff before -
expect_status 2 make_from_build uninstall PREFIX="$PWD/prefix"
expect_text stderr 'is not installed'

# A link in place of one of our directories is the user's.
make_from_build install PREFIX="$PWD/prefix"
mv prefix/share elsewhere && ln -s ../elsewhere prefix/share && touch elsewhere/mine
make_from_build uninstall PREFIX="$PWD/prefix"
expect_equal "$(ls prefix/share/)" mine
