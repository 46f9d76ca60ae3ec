#!/usr/bin/env bash
# A bad command line gives 125, names the cause, and runs nothing.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/runtime.inc"
guest tool
mkdir data 'a:b'

refused() {
    expect_status 125 lfi-run "${@:2}" tool echo ran
    expect_text stderr "$1"
    expect_equal "$(cat stdout)" ''
}
refused 'unknown option --frob' --frob
refused 'unknown option -xy' -xy
for size in '' M -1 0 1X 1e9 0x10 nan 99999999999G; do
    refused 'expected a size' --memory "$size"
done
for time in '' s -1 0 2x inf '1 s s' '1 2' 9999999999h; do
    refused 'expected a time' --timeout "$time"
done
for count in '' 0 -1 1.5 2k '1 2' 0x10; do
    refused 'expected a whole number' --processes "$count"
    refused 'expected a whole number' --threads "$count"
done
refused '--processes 99999999999999999999: ' --processes 99999999999999999999
refused '--threads 9999999999: ' --threads 9999999999
for option in --listen --connect; do
    refused "$option localhost.invalid:80: the address must be numeric" $option localhost.invalid:80
    refused 'expected an address and a port' $option localhost
    refused 'expected an address and a port' $option 8080
    refused 'from 1 to 65535' $option localhost:http
    refused 'from 1 to 65535' $option 127.0.0.1:65536
    refused 'in brackets' $option ::1:80
done
refused 'MiB to start' --memory 1M
refused 'expected NAME=VALUE' --env NAME
refused 'expected NAME=VALUE' --env =1
refused 'No such file' --dir missing
refused 'Not a directory' --dir tool
refused 'host directory is missing' --dir :/d
refused 'GUEST starts with /' --dir data:readonly
refused 'same guest path' --dir data:/d --dir .:/d/
refused 'both read-only and writable' --dir data --dir data:ro
refused 'cannot find data:: No such' --dir data::/d
refused 'cannot find --timeout' --dir --timeout 1
refused 'procfs' --dir /proc/self

expect_status 125 lfi-run
expect_text stderr 'no program'
expect_status 125 lfi-run --dir
expect_text stderr '--dir needs a value'

expect_status 0 lfi-run --dir=a:b --dir a:b:/x:ro --memory=0.5GiB --timeout 1.5m -- tool echo --help
expect_equal "$(cat stdout)" '[--help]'
for time in '1 s' ' 2SEC ' 5min '3 Hours' 1d; do
    expect_status 0 lfi-run --timeout "$time" --memory '256 mi' --dir data --dir ./data/ tool echo
done
expect_status 0 lfi-run --memory 16G --processes ' 2000 ' tool echo
echo 'int one(void) { return 1; }' | lfi-clang -flfi-library -xc - -o library
expect_status 125 lfi-run library
expect_text stderr 'library: this is a library'
expect_status 127 lfi-run sh
expect_text stderr 'PATH is not searched'
expect_status 0 lfi-run --help
expect_text stdout 'Usage: lfi-run'
