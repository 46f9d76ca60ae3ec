lib_LTLIBRARIES = libgreet.la
libgreet_la_SOURCES = greet.c
include_HEADERS = greet.h
pkgconfigdir = $(libdir)/pkgconfig
pkgconfig_DATA = greet.pc
bin_PROGRAMS = main
main_LDADD = libgreet.la

check-local:
	./main $(srcdir)/expected.txt
