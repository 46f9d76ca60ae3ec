#!/usr/bin/env bash
# A stores-only library reads its host's memory, and cannot write it.
# shellcheck source=tests/stores-only/stores-only.inc
source "$(dirname "$0")/stores-only.inc"

lfi-clang -O2 -flfi-library -xc - -o library.lfi <<'END'
#include <lfi_guest.h>
#include <stdio.h>
#include <string.h>
LFI_IMPORT long twice(long value);
long counter = 5;
static const char *const names[] = {"zero", "one"};
long peek(const long *place) { return *place; }
void poke(long *place, long value) { *place = value; }
const char *name(int index) { return fflush(stdout) ? NULL : strdup(names[index]); }
long apply(long (*function)(long), long value) { return twice(function(value)); }
void *call_and_return(long (*function)(long)) { return function(1), function; }
END
host_cc_with_liblfi -O1 -Wall -Wextra -Werror "$root/tests/stores-only/host.c" -o host
expect_equal "$(run_native ./host)" passed
