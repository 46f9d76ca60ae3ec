#!/usr/bin/env bash
# The stubs of real libraries compile without a warning.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"
# shellcheck source=tests/bind/bind.inc
source "$root/tests/bind/bind.inc"

sources=$root/build/src
# Debian's patched luaconf.h wants this file.
echo '#define DEB_HOST_MULTIARCH ""' >lua5.4-deb-multiarch.h

# check HEADER DECLARATION OPTION...
check() {
    stubs --quiet "$1" "${@:3}" -o "box_$1"
    expect_text "box_$1" "static inline $2"
    compiles_cleanly "box_$1" "${@:3}"
}

check png.h 'png_uint_32 box_png_get_image_width(lfi_box *box, box_png_struct_ptr png_ptr,' \
    -I"$sources/libpng1.6" -I"$root/build/examples/png"
check zlib.h 'int box_deflate(lfi_box *box, box_z_stream_ptr strm, int flush)' -I"$sources/zlib"
check sqlite3.h 'int box_sqlite3_open(lfi_box *box, lfi_ptr filename, box_sqlite3_ptr_ptr ppDb)' \
    -I"$root/build/programs/generated/sqlite"
check lauxlib.h 'lua_Number box_lua_tonumberx(' -I"$sources/lua5.4/src" -I.
check expat.h 'unsigned int box_XML_Parse(' -I"$sources/expat/expat/lib"
check zstd.h 'size_t box_ZSTD_compressBlock(' -I"$sources/libzstd/lib" -DZSTD_STATIC_LINKING_ONLY
