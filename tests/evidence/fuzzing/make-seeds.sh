#!/usr/bin/env bash
# Usage: ARCHES='ARCH...' make-seeds.sh TOOL DIRECTORY
#
# Fills DIRECTORY with the first inputs for each target.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../../common.sh"

here=$root/tests/evidence/fuzzing tool=$1 seeds=$2
rm -rf "$seeds"
"$tool" seeds "$seeds"
mkdir "$seeds/lines"

for target in ${ARCHES:?}; do
    for flags in '-gdwarf-4 -DPROGRAM' '-gdwarf-5 -DLIBRARY'; do
        name=$target-${flags##*-D}
        seed=$seeds/file/$name
        # With --nmagic, segments are not padded to pages.
        lfi-clang --target="$target-linux-musl" -O1 "${flags% *}" "${flags#* }" -gline-tables-only \
            -fdebug-compilation-dir=. -fasynchronous-unwind-tables -nostdlib \
            -Wl,--nmagic,--no-warnings,--no-gc-sections -xc - -o "$seed" <"$here/seed.c"
        llvm-objcopy-19 --dump-section .debug_line="$seeds/lines/$name" "$seed" "$seeds/copy"
        # targets/loader.c makes a stack of the last bytes.
        printf '%b' "\\"{0,1,2}{0,2}{1,3,5,7}"\\0"3{1,2,3}0 >>"$seed"
    done
done

for target in x86_64 aarch64; do
    directory=$seeds/assembly-${target/aarch64/arm64}
    mkdir "$directory"
    cp "$root/rewriter/tests/${target/aarch64/arm64}"/*.s "$directory"
    PYTHONPATH=$root python3 -B -m tests.evidence.fuzzing.programs "$target" 1 seeds "$directory"
done
