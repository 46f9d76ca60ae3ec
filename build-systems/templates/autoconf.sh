# Autoconf's defaults for sandboxed @ARCH@ programs. configure reads this file through CONFIG_SITE.
# shellcheck shell=sh disable=SC2034,SC2154 # the variables are configure's

# With --host, configure would guess the answers to checks that run a program. Under lfi-env it
# can run them.
test -n "$host_alias" || ac_cv_host=@ARCH@-unknown-linux-musl

enable_shared=no
enable_static=yes

test "$prefix" != NONE || prefix=${LFI_HOME:-$HOME/.lfi}/@ARCH@
