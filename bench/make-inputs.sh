#!/usr/bin/env bash
# Usage: make-inputs.sh SOURCES DIRECTORY
#
# Cuts the workloads' input files from the fetched source trees, and synthesises the rest.
set -euo pipefail
export LC_ALL=C # fixes the order in which patterns expand

sources=$1
directory=$2
xml=$sources/expat/testdata/largefiles
glossary=$xml/wordnet_glossary-20010201.rdf

# take KIB FILE...: the first KIB kibibytes of the files, joined.
take() {
    local bytes=$(($1 * 1024))
    shift
    (($(stat --format=%s "$@" | paste -sd+) >= bytes)) || {
        echo "$0: $1 and the files after it hold less than $bytes bytes" >&2
        exit 1
    }
    head -c "$bytes" <(cat "$@" 2>/dev/null)
}

# text KIB: that much each of C, HTML, and English in XML.
text() {
    take "$1" "$sources"/sqlite3/src/*.c
    take "$1" "$sources"/sqlite3/www/*.html
    take "$1" "$glossary"
}

mkdir -p "$directory"
for size in small:64 medium:256 large:1024 huge:4096; do
    name=${size%:*} part=${size#*:}
    # ASCII only, so that no character is cut in two.
    text "$part" | tr -cd '\t\n -~' >"$directory/$name.txt"
    { text "$part" && take "$part" "$sources"/sqlite3/test/fuzzdata1.db; } >"$directory/$name.bin"
done
# minigzip writes only one file to standard output, so its longer input repeats within one file.
for _ in {1..8}; do gzip --no-name <"$directory/large.bin"; done >"$directory/members.gz"
for _ in 1 2; do cat "$directory/members.gz"; done >"$directory/more-members.gz"
cp "$xml"/nes96.xml "$directory/survey.xml"
# About the first half of each, up to the start of a record, and then its closing tags.
{ sed '125000,${/<z:row/Q}' "$xml"/recset.xml && tail -n 2 "$xml"/recset.xml; } >"$directory/records.xml"
{ sed '125000,${/^<rdf:Description/Q}' "$glossary" && tail -n 1 "$glossary"; } >"$directory/glossary.xml"
take 24 "$sources"/sqlite3/src/btree.c >"$directory/small.c"
take 768 "$sources"/sqlite3/src/*.c >"$directory/large.c"
take 2560 "$sources"/sqlite3/src/*.c >"$directory/huge.c"
cat "$sources"/sqlite3/{.,doc,ext,ext/*}/*.md >"$directory/manual.md"
python3 "$(dirname "$0")/programs/synthesise.py" "$directory"
