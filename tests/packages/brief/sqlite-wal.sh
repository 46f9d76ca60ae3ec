#!/usr/bin/env bash
# In WAL mode, SQLite's processes share an index through a mapped file, and guard it with locks.
# They must see each other's, whether they are in one sandbox, in two, or outside any.
# shellcheck source=tests/common.sh
source "$(dirname "$0")/../../common.sh"

config=O2
[[ $arch == x86_64 ]] || config=arm64-level-3
cp "$root/build/programs/$config/sqlite" "$root/build/dash/$arch/src/dash" .
options=(-bail -cmd '.timeout 60000' count.db)

sandboxed() {
    lfi-run --dir . --env HOME=/ --timeout 2m "$@"
}

native() {
    HOME=$PWD "$root/build/programs/native/sqlite" "${options[@]}" "$@"
}

expect_equal "$(sandboxed sqlite "${options[@]}" 'PRAGMA journal_mode = WAL' \
    'CREATE TABLE t(n)' 'INSERT INTO t VALUES (1)')" wal

# A reader keeps its snapshot while another process commits, and then sees the commit.
# reads_beside WRITER...: the reader is the coprocess.
reads_beside() {
    local before during after
    echo 'BEGIN; SELECT count(*) FROM t;' >&"${reader[1]}"
    read -r before <&"${reader[0]}"
    "$@" 'INSERT INTO t SELECT max(n) + 1 FROM t'
    # The reader's lock must keep the log from being emptied.
    expect_equal "$("$@" '.timeout 0' 'PRAGMA wal_checkpoint(TRUNCATE)' | cut -d '|' -f 1)" 1
    echo 'SELECT count(*) FROM t; COMMIT; SELECT count(*) FROM t;' >&"${reader[1]}"
    read -r during <&"${reader[0]}"
    read -r after <&"${reader[0]}"
    expect_equal "$during $after" "$before $((before + 1))"
    echo .quit >&"${reader[1]}"
    wait
}
coproc reader { native; }
reads_beside sandboxed sqlite "${options[@]}"
coproc reader { sandboxed sqlite "${options[@]}"; }
reads_beside native

# Four writers race, with frequent checkpoints. A lost update would repeat a number, or leave one out.
{
    echo 'PRAGMA synchronous = OFF; PRAGMA wal_autocheckpoint = 20;'
    printf 'INSERT INTO t SELECT max(n) + 1 FROM t; -- %s\n' {1..250}
} >count.sql
# shellcheck disable=SC2016 # dash expands it
sandboxed dash -c '"$@" <count.sql & "$@" <count.sql && wait $!' dash ./sqlite "${options[@]}" &
pair=$!
sandboxed sqlite "${options[@]}" <count.sql &
single=$!
native <count.sql
wait $pair
wait $single

query='SELECT count(*), count(DISTINCT n), max(n), (SELECT * FROM pragma_integrity_check) FROM t'
expect_equal "$(sandboxed sqlite "${options[@]}" "$query")" '1003|1003|1003|ok'
expect_equal "$(native "$query")" '1003|1003|1003|ok'
