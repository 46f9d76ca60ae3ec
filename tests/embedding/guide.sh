#!/usr/bin/env bash
# The guide's first host works as it is printed.
# shellcheck source=tests/embedding/embedding.inc
source "$(dirname "$0")/embedding.inc"

for name in shop.c host.c; do
    sed -n "\|^// $name\$|,/^\`\`\`/p" "$root/docs/embedding.md" | sed '$d' >$name
done
lfi-clang -flfi-library -O2 shop.c -o shop.lfi
host_cc_with_liblfi -Wall -Werror host.c -o host
expect_equal "$(run_native ./host)" 750
