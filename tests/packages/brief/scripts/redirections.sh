# shellcheck shell=dash disable=SC2094,SC2320 # it reads what it writes, and expects echo to fail
show() { while IFS= read -r line; do echo "$1: $line"; done; }

echo first >file
echo second >>file
show appended <file
echo FIRST 1<>file
show overwritten <file
(set -C && echo refused >file) || echo "no clobbering: $?"
show missing <absent || echo "no file: $?"
echo lost >/dev/null
show empty </dev/null
echo lost >/dev/full || echo "no room: $?"
echo lost >&7 || echo "no descriptor: $?"
{ echo out && echo error >&2; } 3>&1 1>&2 2>&3 | show swapped

# Processes share the offset of a descriptor that they inherit.
exec 3>shared 4<shared
echo parent >&3
(echo child >&3)
./dash -c 'echo program >&3'
echo parent again >&3
(read -r line <&4)
show rest <&4
exec 3>&- 4<&-
./dash -c 'echo lost >&3' || echo "closed: $?"

word=expanded
show document <<END
$word $(echo substituted && :) $((6 * 7))
END
show quoted <<'END' | show piped
$word
END
# dash starts a process to write a document that might not fit in a pipe.
{ read -r line && echo "${#line} bytes"; } <<END
$(printf '%070000d' 1)
END
echo end
