# Fields, associative arrays, regular expressions, substitution, formatting and recursion.

function sort(list, low, high,    i, last) {
    if (low >= high)
        return
    swap(list, low, int((low + high) / 2))
    last = low
    for (i = low + 1; i <= high; i++)
        if (list[i] < list[low])
            swap(list, ++last, i)
    swap(list, low, last)
    sort(list, low, last - 1)
    sort(list, last + 1, high)
}

function swap(list, a, b,    held) {
    held = list[a]
    list[a] = list[b]
    list[b] = held
}

{
    for (i = 1; i <= NF; i++)
        if ($i ~ /^[A-Za-z]+$/ && !seen[word = tolower($i)]++)
            words[++distinct] = word
    widths[int(length($0) / 20)]++
}

match($0, /[A-Za-z_][A-Za-z0-9_]*\(/) {
    calls[substr($0, RSTART, 1)]++
}

/<[a-z]+[ >]/ {
    tags += gsub(/<[^>]*>/, "")
    pieces += split($0, unused, /[ ,.;]+/)
}

END {
    sort(words, 1, distinct)
    for (i = 1; i <= distinct; i++)
        printf "%-20s %6d\n", words[i], seen[words[i]]
    print NR, tags, pieces, calls["s"], widths[0], widths[3]
}
