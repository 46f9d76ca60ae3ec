#!/usr/bin/env bash
# Usage: sites.sh HOST REFUSED
#
# Counts the places in runtime/'s C that ask for memory, mappings, descriptors or threads, and lists
# those that no trial refused. REFUSED holds the addresses to which refused requests returned.
set -euo pipefail
# These ask for nothing, or only with some arguments.
others='free|munmap|close|fcntl|epoll_ctl|syscall|arch_.*|bind|connect|sendmsg|clock_gettime|pthread_(detach|timedjoin_np)'

# A request by a tail call returns to the caller of its function.
llvm-objdump-19 --disassemble --no-show-raw-insn "$1" | awk -v others="^<audited_($others)>" '
    NR == FNR { is_refused[$1 ":"]; next }
    /^[0-9a-f]+ <.*>:$/ { function_name = substr($2, 1, length($2) - 1); next }
    last && $1 in is_refused { reached[last] = 1; returns_from[callee] = 1 }
    { last = "" }
    $2 ~ /^(callq|jmp|bl|b)$/ {
        last = $1; callee = $NF
        if (callee !~ /^<audited_[^+]*$/ || callee ~ others) next
        sites[last] = $2 ~ /^(jmp|b)$/ ? function_name : ""
    }
    END {
        for (site in sites)
            print "0x" substr(site, 1, length(site) - 1), reached[site] || returns_from[sites[site]]
    }' "$2" - >sites

cut -d' ' -f1 sites | llvm-symbolizer-19 --obj="$1" --no-inlines --functions=none --output-style=GNU |
    paste - sites | awk '
    match($1, /runtime\/[a-z0-9_\/]*\.[ch]:[0-9]+/) { line = substr($1, RSTART, RLENGTH); reached[line] += $NF }
    END {
        for (line in reached) { all++; if (reached[line]) count++; else missed = missed " " line }
        printf "refused at %d of %d allocation sites. Not at:%s\n", count, all, missed
        exit count < 0.9 * all
    }'
