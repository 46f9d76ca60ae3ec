#!/bin/sh
# pkg-config for sandboxed @ARCH@ programs. It sees the guest's libraries and none of the host's,
# and lists what they depend on, since all are static.
installed=${LFI_HOME:-$HOME/.lfi}/@ARCH@
export PKG_CONFIG_LIBDIR="$installed/lib/pkgconfig:$installed/share/pkgconfig"
exec pkgconf --static "$@"
