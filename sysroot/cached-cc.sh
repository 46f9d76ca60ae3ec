#!/usr/bin/env bash
# Usage: cached-cc.sh CACHE ASSEMBLER LEVEL_FLAG COMPILER ARGUMENT... -c -o OBJECT SOURCE
#
# Compiles as COMPILER would, but keeps the assembly of C or C++ in the directory CACHE. Another
# level, or a new rewriter, then takes a third of the time. The caller empties a stale CACHE.
set -euo pipefail

cache=$1 assembler=$2 level_flag=$3
shift 3
object=${*: -2:1} source=${*: -1}
[[ $source == *.c || $source == *.cpp ]] || exec "$@"

assembly=$cache/${object//\//-}.s
[[ -e $assembly ]] || "${@:1:$#-4}" -S -o "$assembly" "$source"
exec "$assembler" "$level_flag" -o "$object" "$assembly"
