#!/usr/bin/env bash
# Usage: [KERNEL_SETTINGS='NAME=VALUE...'] run.sh DIRECTORY KERNEL TEST...
#
# Runs test scripts on an emulated ARM64 machine with a real Linux kernel, where ARM64 is the host.
# QEMU's user mode stands in for the kernel, and so hides faults in signals and mappings.
# KERNEL is a file, or a flavour from Debian's backports. DIRECTORY/bin holds the tools, built for
# ARM64, and whatever is downloaded goes in DIRECTORY too. The tests get the settings.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../..")
# shellcheck source=sysroot/private-apt.inc
source "$root/sysroot/private-apt.inc"

work=$(realpath "$1")
kernel=$2
tests=("${@:3}")

arm64_apt_get() {
    private_apt_get -o APT::Architecture=arm64 -o APT::Architectures::=arm64 \
        -o Dir::State::status=/dev/null "$@"
}

# Unpacking is enough: no package here needs its installation scripts.
make_system() {
    use_private_apt "$work/apt" 'deb [arch=arm64]'
    mkdir -p "$work/apt/archives/partial" "$work/system"/{dev,proc,tmp}
    arm64_apt_get install --download-only --no-install-recommends base-files base-passwd bash \
        bsdutils coreutils dash diffutils findutils grep libc-bin gawk mount sed util-linux \
        clang-19 lld-19 llvm-19
    for package in "$work"/apt/archives/*.deb; do
        dpkg-deb --extract "$package" "$work/system"
    done
    ln -sf gawk "$work/system/usr/bin/awk"
    cp "$work/system/usr/share/base-passwd/passwd.master" "$work/system/etc/passwd"
    (cd "$work/system" && find . | cpio --quiet --create --format=newc) >"$work/system.new"
    mv "$work/system.new" "$work/system.cpio"
    rm -r "$work/system" "$work/apt"
}

fetch_kernel() (
    use_private_apt "$work/apt-backports" 'deb [arch=arm64]' -backports
    local name
    name=$(sed -n "s/^Package: \(linux-image-[0-9][^-]*-$1-unsigned\)\$/\1/p" < <(
        /usr/lib/apt/apt-helper cat-file "$work"/apt-backports/lists/*Packages*
    ) | sort --version-sort | tail -n 1)
    cd "$work/apt-backports"
    arm64_apt_get download "${name:?Debian has no kernel of the flavour $1}"
    dpkg-deb --fsys-tarfile "$name"_*.deb | tar -xO --wildcards './boot/vmlinuz-*' >vmlinuz
    rm "$name"_*.deb
    mv vmlinuz "$work/vmlinuz-$1"
)

# The files of a build on an ARM64 host, as far as the tests need them.
make_project() {
    local top=$work/project build=$work/project/lfi/build
    rm -rf "$top"
    mkdir -p "$build/lib/lfi"
    cp -a "$root/tests" "$root/runtime" "$top/lfi"
    cp -a "$work/bin" "$root/build/include" "$build"
    cp -a "$root/build/lib/lfi/aarch64" "$build/lib/lfi"
    mkdir -p "$build/runtime"
    cp -a "$root/build/runtime/aarch64" "$build/runtime"
    mv "$build/lib/lfi/aarch64/lfi-run" "$build/bin"
    mv "$build/lib/lfi/aarch64/liblfi.a" "$build/lib"
    cat >"$top/init" <<END
#!/bin/bash
export PATH=/usr/bin:/bin
mount -t proc proc /proc && mount -t devtmpfs dev /dev && ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin && mkdir /dev/pts && mount -t devpts pts /dev/pts
echo "Linux \$(uname -r), with pages of \$(getconf PAGESIZE) bytes"
cd /lfi && TIME_LIMIT=3600 ${KERNEL_SETTINGS-} tests/run.sh ${tests[*]@Q}
find build/tests -name figures -exec cat {} +
echo o >/proc/sysrq-trigger
sleep infinity
END
    chmod +x "$top/init"
    (cd "$top" && find . | cpio --quiet --create --format=newc)
}

[[ -e $work/system.cpio ]] || make_system
if [[ ! -f $kernel ]]; then
    [[ -e $work/vmlinuz-$kernel ]] || fetch_kernel "$kernel"
    kernel=$work/vmlinuz-$kernel
fi
make_project | cat "$work/system.cpio" - >"$work/initrd"
# QEMU crawls with more processors, or once a large cache holds one page of code for each sandbox.
qemu-system-aarch64 -machine virt -cpu neoverse-n1 -accel tcg,tb-size=32 -m 6G -nic none \
    -display none -serial stdio -no-reboot -kernel "$kernel" -initrd "$work/initrd" \
    -append 'quiet panic=-1' </dev/null | tee "$work/log"
grep -q '^[1-9][0-9]* passed, 0 failed' "$work/log"
