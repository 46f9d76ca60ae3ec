#!/usr/bin/env bash
# Nothing gets round a grant, or its read-only flag.
# shellcheck source=tests/runtime/runtime.inc
source "$(dirname "$0")/runtime.inc"
guest escapes

read_only=(ro rw/holder/nested rw/outer/aliased)
mkdir -p rw/sub scratch
for directory in "${read_only[@]}"; do
    mkdir -p "$directory/empty"
    echo kept >"$directory/file"
done
echo kept | tee secret rw/file rw/setuid >log
chmod u+s rw/setuid
ln -s "$PWD/secret" rw/absolute-link
ln -s ../secret rw/relative-link
ln -s .. rw/up
ln -s loop rw/loop
ln -s /ro rw/link-to-ro

protected() { find secret log rw/setuid "${read_only[@]}" -printf '%p %s %m %n %C@\n'; }
before=$(protected)
lfi-run --dir rw:/rw --dir ro:/ro:ro --dir scratch:/ro/writable \
    --dir rw/holder/nested:/rw/holder/nested:ro --dir rw/outer/aliased:/elsewhere:ro \
    escapes "$PWD/secret" <. >>log 5<secret
expect_equal "$(protected)" "$before"
[[ -f scratch/new ]] || fail "a writable grant inside a read-only one is not writable"

# Telling whether a file is read-only takes no descriptor, so a low limit cannot change the answer.
guest tool
mkdir -p rw/a/b/c
(ulimit -n 8 && lfi-run --dir rw:/rw --dir ro:/ro:ro tool write /rw/a/b/c/new)

lfi-run --dir /:ro escapes root 5<secret
# No error tells this shell from a process that cannot exist.
for process in $$ 99999999; do
    for path in '' /x /x/y /stat/x /fd/x /root/x /..; do
        expect_status 1 lfi-run --dir /:/host:ro tool cat "/host/proc/$process$path"
        expect_text stderr 'tool: Permission denied'
    done
done
expect_status 1 lfi-run --dir /:/host:ro tool cat /host/dev/missing/x
expect_text stderr 'tool: No such file'

script --quiet --return --command 'lfi-run escapes terminal' /dev/null
