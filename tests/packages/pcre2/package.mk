pcre2.source := pcre2
