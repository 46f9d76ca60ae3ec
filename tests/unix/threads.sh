#!/usr/bin/env bash
# Threads, futexes and the scheduler.
# shellcheck source=tests/unix/unix.inc
source "$(dirname "$0")/unix.inc"
make_fifos
check_guest threads

expect_equal "$(lfi-run threads work_while_one_reads_standard_input <>fifo)" passed

lfi-clang++ -O1 "$unix/guests/standard_threads.cpp" -o standard_threads
expect_equal "$(lfi-run standard_threads)" 'carried 200'
