AC_INIT([greet], [1])
AM_INIT_AUTOMAKE([foreign no-dependencies])
LT_INIT
AC_RUN_IFELSE([AC_LANG_SOURCE([[#include "$srcdir/probe.c"]])], [answer=yes], [answer=no], [answer=guessed])
AC_MSG_NOTICE([probe: $answer on $host_cpu])
AC_CONFIG_FILES([Makefile greet.pc])
AC_OUTPUT
