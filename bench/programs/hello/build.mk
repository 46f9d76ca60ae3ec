# Not one of the real programs: it times starting, and nothing else.
hello.root := examples
hello.sources := hello.c
