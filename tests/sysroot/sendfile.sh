#!/usr/bin/env bash
# The C library's sendfile does what Linux's does.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

cat >main.c <<'EOF'
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/sendfile.h>
#include <unistd.h>
static int input;
static void try(int destination, int source, off_t *offset, size_t count) {
    ssize_t sent = sendfile(destination, source, offset, count);
    dprintf(1, "|%zd %d %ld %ld|", sent, sent < 0 ? errno : 0, offset ? *offset : 0,
            lseek(input, 0, SEEK_CUR));
}
int main(void) {
    input = open("input", O_RDONLY);
    try(1, input, NULL, 10);
    try(1, input, &(off_t){5}, 70000);
    try(1, input, &(off_t){-1}, 1);
    try(1, input, NULL, 0);
    try(input, input, NULL, 1);
    try(1, 99, NULL, 1);
    try(1, input, NULL, 1 << 30);
    try(1, input, NULL, 1);
}
EOF
seq 30000 >input
host_cc main.c -o native
run_native ./native >expected
lfi-clang main.c -o program
expect_status 0 lfi-run --dir . program
cmp expected stdout
