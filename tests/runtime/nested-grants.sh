#!/usr/bin/env bash
# A grant inside another stays in place and read-only, whatever the directories above it permit.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/runtime.inc"
guest escapes

# Root can search any directory.
run=(lfi-run)
((EUID != 0)) || run=(setpriv --bounding-set=-all --inh-caps=-all lfi-run)
top=$PWD
trap 'chmod -R u+rwx "$top/rw"' EXIT
mkdir -p rw/a/b/c/{inner,beside}

"${run[@]}" --dir rw:/rw --dir rw/a/b/c/inner:/inner:ro escapes hide

# Now they are hidden from the start, though the guest can undo that.
cd rw/a/b/c
chmod 0 "$top/rw/a/b"
"${run[@]}" --dir "$top/rw:/rw" --dir inner:/inner:ro "$top/escapes" hidden

# That does not matter to a grant which is behind the same directory.
chmod 0 "$top/rw/a/b"
"${run[@]}" --dir beside:/rw --dir inner:/inner:ro "$top/escapes" beside

# A virtual directory does not move with the real one of its name. Its path was charged for once.
cd "$top"
mkdir -p root/dev
lfi-clang -xc - -o mover <<'END'
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
int main(void) {
    char path[32];
    int directory = open("/dev/fd", O_RDONLY);
    return rename("/dev", "/moved") || fchdir(directory) || puts(getcwd(path, sizeof path)) < 0;
}
END
expect_equal "$(lfi-run --dir root:/ mover)" /dev/fd
