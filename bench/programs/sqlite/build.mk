sqlite.package := sqlite3
sqlite.root := $(GENERATED)/sqlite
sqlite.sources := sqlite3.c shell.c
sqlite.flags := -DSQLITE_THREADSAFE=0 -DSQLITE_DEFAULT_MEMSTATUS=0 -DSQLITE_OMIT_LOAD_EXTENSION
# With no statistics of memory, this mode takes almost no locks until the sorter starts a thread.
sqlite.flags.threads := -USQLITE_THREADSAFE -DSQLITE_THREADSAFE=2
sqlite.generated := $(sqlite.root)/.made

# SQLite's own makefile generates the parser and joins the sources into one file.
$(sqlite.generated): $(SOURCES)/sqlite3/.fetched | $(LLVM_TOOLS) $(call packages,tcl)
	@rm -rf $(@D) && mkdir -p $(@D)
	@MAKEFLAGS= make --silent -C $(@D) -f $(abspath $(<D))/main.mk TOP=$(abspath $(<D)) \
		BCC='$(CLANG) -w' $(sqlite.sources) >/dev/null
	@touch $@
