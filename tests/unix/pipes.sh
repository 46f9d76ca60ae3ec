#!/usr/bin/env bash
# Pipes, eventfd and timerfd behave as on Linux.
# shellcheck source=tests/unix/unix.inc
source "$(dirname "$0")/unix.inc"

check_guest pipes
lfi-run --memory 128M ./pipes buffers_count_against_the_memory_limit
lfi-run --memory 128M ./pipes files_and_tables_count_against_the_memory_limit
