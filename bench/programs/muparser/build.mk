muparser.package := muparser
muparser.language := c++
muparser.root := $(SOURCES)/muparser/src
muparser.sources := muParser.cpp $(patsubst %,muParser%.cpp,Base Bytecode Callback Error TokenReader)
muparser.driver := tabulate.cpp
# Fused multiply-adds would change its output.
muparser.flags := -std=c++17 -DNDEBUG -DMUPARSER_STATIC -ffp-contract=off \
	-isystem $(SOURCES)/muparser/include
