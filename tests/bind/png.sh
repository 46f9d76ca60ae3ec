#!/usr/bin/env bash
# examples/png agrees with the system's libpng, and survives bad files and a bad library.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"
# shellcheck source=tests/bind/bind.inc
source "$root/tests/bind/bind.inc"

built=$root/build/examples/png
libpng=$root/build/src/libpng1.6
includes=(-I"$built" -I"$libpng")
host_cc_with_liblfi -O2 "${strict[@]}" "${includes[@]}" -I"$built/$arch" \
    "$root/examples/png/decode.c" -o decode
clang-19 "$here/native_png.c" -lpng -o native
decode() {
    run_native ./decode "$built/$arch/libpng.lfi" "$@"
}

good=("$libpng"/contrib/{pngsuite,testpngs}/*.png "$libpng/pngtest.png")
./native "${good[@]}" >expected
expect_equal "$(grep -ac ENDHDR expected)" "${#good[@]}"
decode "${good[@]}" | cmp - expected

# A bad file gives its cause and no output, and the next file is none the worse.
head -c 4000 "$libpng/pngtest.png" >cut.png
echo 'not an image' >text.png
: >empty.png
bad=(cut.png text.png empty.png missing.png "$libpng"/contrib/testpngs/crashers/*.png)
expect_status 1 decode "${bad[@]}" "$libpng/pngtest.png"
./native "${bad[@]}" "$libpng/pngtest.png" | cmp - stdout
expect_text stderr 'cut.png: read beyond end of data'
expect_text stderr 'text.png: Not a PNG file'
expect_text stderr 'empty.png: '
expect_text stderr 'missing.png: No such file'
expect_text stderr 'badcrc.png: IDAT: CRC error'

lfi-clang -O2 -flfi-library "${includes[@]}" "$here/fake_png.c" -o fake.lfi
faults=(wraps escapes crashes sleeps memory grows)
for fault in "${faults[@]}"; do echo "$fault" >"$fault"; done
expect_status 1 run_native ./decode fake.lfi "${faults[@]}"
expect_text stderr 'wraps: the image is empty, or has too many pixels'
expect_equal "$(grep ^escapes stderr)" "escapes: $(printf '?%.0s' {1..63})"
expect_text stderr 'in png_image_begin_read_from_memory'
grep -q '^sleeps: .*time' stderr || fail "no timeout: $(cat stderr)"
expect_text stderr 'memory: refused'
expect_equal "$(xargs <stdout)" 'P7 WIDTH 1 HEIGHT 1 DEPTH 4 MAXVAL 255 TUPLTYPE RGB_ALPHA ENDHDR xxxx'
