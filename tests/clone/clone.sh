#!/usr/bin/env bash
# A fresh clone of what is committed installs and packs trees that work once it is deleted.
# shellcheck source=tests/install/install.inc
source "$(dirname "$0")/../install/install.inc"

git clone --quiet "file://$root" clone
env -u MAKEFLAGS -u MAKELEVEL -u ARCHES make -C clone install dist PREFIX="$PWD/installed tree"
mkdir unpacked
tar -xf clone/build/dist/lfi-*.tar.gz -C unpacked --strip-components=1
rm -rf clone

for prefix in 'installed tree' unpacked; do
    stands_alone "$prefix" "$PWD/clone"
    for target in $(uname -m | grep x86_64) aarch64; do
        compiles_and_runs "$PWD/$prefix/bin" "$target"
    done
done
