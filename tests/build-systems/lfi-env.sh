#!/usr/bin/env bash
# lfi-env sends every way of starting a sandboxed program to lfi-run, with the stated grants alone.
# shellcheck disable=SC2016 # inner shells expand some variables
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../common.sh"

here=$root/tests/build-systems
mkdir -p "my tree/sub" outside
echo inner >"my tree/file" && echo outer >outside/file
ln -s "my tree" link
clang-19 -fuse-ld=lld "$here/starter.c" -o starter
lfi-clang "$here/guest.c" -o "my tree/guest"
top=$PWD
cd link

for way in execve execv execl execle posix_spawn system; do
    expect_equal "$(lfi-env "$top/starter" $way ./guest)" "1 ./guest"
done
for way in execvp execvpe execlp posix_spawnp; do
    expect_equal "$(PATH=/nowhere:$PATH:$PWD lfi-env "$top/starter" $way guest)" "1 guest"
done
expect_equal "$(lfi-env bash -c 'exec -a "other name" ./guest')" "1 other name"
expect_equal "$(lfi-env env -i ./guest)" "1 ./guest"
expect_equal "$(GREETING='a b' lfi-env ./guest)" "1 ./guest a b"

# The tree is granted by its real name and by the shell's, wherever the build goes in it.
expect_status 0 lfi-env sh -c 'cd sub && ../guest ../file "$1/file" "$2/file" /dev/null' - "$PWD" "$(pwd -P)"
expect_equal "$(tail -n 3 stdout | xargs)" "inner inner inner"
expect_status 1 lfi-env ./guest ../outside/file
expect_status 0 lfi-env --dir ../outside:ro sh -c 'cd sub && ../guest ../../outside/file'
expect_status 0 lfi-env --dir ../outside:ro lfi-env ./guest ../outside/file
expect_status 1 lfi-env sh -c 'cd ../outside && lfi-env ../link/guest file'
expect_status 125 lfi-env --dir missing true
expect_text stderr "cannot find"
HOME=$PWD expect_status 125 lfi-env true
expect_text stderr "too much to grant unasked"
HOME=$PWD expect_status 1 lfi-env --dir sub ./guest file
HOME=$PWD/sub expect_status 125 lfi-env true
expect_status 125 env -C /tmp lfi-env true
expect_text stderr "too much to grant unasked"
expect_status 125 lfi-env --dir '' true
expect_text stderr "the host directory is missing"
expect_status 0 lfi-env --dir .:ro ./guest file

# The temporary directory is private, is also /tmp, and goes however the command ends.
mkdir ../temporary
export TMPDIR=$top/temporary
expect_status 0 lfi-env sh -c 'echo kept >"$TMPDIR/note" && ./guest "$TMPDIR/note" /tmp/note'
expect_equal "$(tail -n 2 stdout | xargs)" "kept kept"
expect_equal "$(lfi-env sh -c 'stat -c %a "$TMPDIR"')" 700
expect_status 143 lfi-env sh -c 'kill $PPID && exec sleep 600'
expect_status 7 lfi-env sh -c 'exit 7'
expect_status 127 lfi-env no-such-command
expect_equal "$(ls "$TMPDIR")" ""

# Other notes do not hide a program's own.
printf '%s\n' '.section .note.many,"a",@note' '.rept 400' '.long 4, 0, 9, 0' .endr >notes.s
lfi-clang "$here/guest.c" notes.s -o noted
expect_equal "$(lfi-env ./noted)" "1 ./noted"

# A program is still verified, and still needs permission to run.
lfi-clang "$here/guest.c" -o damaged
printf '\x0f\x05\x0f\x05\x01\x00\x00\xd4' | # a raw system call on each architecture
    dd of=damaged bs=1 conv=notrunc status=none seek=$(($(llvm-readelf-19 -l damaged | awk '/LOAD/ { print $2; exit }')))
expect_status 126 lfi-env ./damaged
expect_text stderr "lfi-run: ./damaged"
chmod -x guest
expect_status 126 lfi-env ./guest
expect_text stderr "Permission denied"
