#!/usr/bin/env bash
# Poll, select and epoll behave as on Linux, over the runtime's files and the host's.
# shellcheck source=tests/unix/unix.inc
source "$(dirname "$0")/unix.inc"

make_fifos
check_guest polling
echo text | lfi-run ./polling a_closed_stream_leaves_the_set

host_cc_with_liblfi -O1 -Wall -Wextra -Werror "$unix/hosts/many_files.c" -o many_files
run_native ./many_files
