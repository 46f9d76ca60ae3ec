#!/usr/bin/env bash
# Arguments and results of every type and number, into exports and out to imports and callbacks.
# shellcheck source=tests/embedding/embedding.inc
source "$(dirname "$0")/embedding.inc"

# Each type alone around the ends of the registers, and then a seeded mixture.
letters=ilpfdv
for type in i l p f d; do
    for count in 0 1 6 7 8 9 48; do
        echo "$type($(head -c $count /dev/zero | tr "\0" $type))"
    done
done >signatures.txt
RANDOM=1
for count in {2..48}; do
    signature="${letters:RANDOM%6:1}("
    for ((i = 0; i < count; i++)); do signature+=${letters:RANDOM%5:1}; done
    echo "$signature)"
done >>signatures.txt

# guests/signatures.c defines SIGNATURE.
number=0
while IFS="()" read -r result types; do
    parameters=() records="" arguments=()
    for ((i = 0; i < ${#types}; i++)); do
        parameters+=("${types:i:1} a$i")
        records+="words[$i].${types:i:1} = a$i;"
        arguments+=("words[$i].${types:i:1}")
    done
    (IFS=, && echo "SIGNATURE($number, $result, (${parameters[*]-void}), $records, (${arguments[*]}))")
    number=$((number + 1))
done <signatures.txt >list.h

library signatures -I. -DLIST="<list.h>"
check_cases signatures
