#!/usr/bin/env bash
# Usage: build.sh COMPILER [ARGUMENT]...
#
# In a copy of BusyBox's source, builds its default configuration and the helpers of ash's tests.
set -euo pipefail

tools=(CC="$*" HOSTCC=clang-19 AR=llvm-ar-19 NM=llvm-nm-19 SKIP_STRIP=y)
make "${tools[@]}" defconfig
# These need the kernel's <mtd/*.h>, which the guest's libraries do not have.
sed -i -E 's/^(CONFIG_(NAND|UBI)[A-Z]*)=y/# \1 is not set/' .config
make "${tools[@]}" busybox
for helper in shell/ash_test/{printenv,recho,zecho}; do
    "$@" -std=gnu89 -w -O2 "$helper.c" -o "$helper"
done
