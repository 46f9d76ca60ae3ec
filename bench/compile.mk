# `make bench-compile`: what the toolchain adds to the time of a build.

# A round of SQLite takes about three minutes, and 0 leaves SQLite out.
SQLITE_ROUNDS := 3

.PHONY: bench-compile
bench-compile: toolchain $(BIN)/lfi-rewrite $(sqlite.generated) | $(call packages,python3 time)
	@$(PYTHON) -m bench.compile --arches $(ARCHES) --clang $(CLANG) \
		--sqlite $(sqlite.root)/sqlite3.c --sqlite-rounds $(SQLITE_ROUNDS)
