jq.package := jq
jq.root := $(SOURCES)/jq/src
jq.sources := $(addsuffix .c,builtin bytecode compile execute jq_test jv jv_alloc jv_aux jv_dtoa \
	jv_file jv_parse jv_print jv_unicode lexer linker locfile main parser util)
# Without Oniguruma, so without regular expressions.
jq.flags := -D_GNU_SOURCE -DIEEE_8087 -I$(GENERATED)/jq -I$(SOURCES)/jq \
	$(addprefix -DHAVE_,ALLOCA_H FLOOR GETENTROPY ISATTY MEMMEM MKSTEMP SQRT STRFTIME STRPTIME TIMEGM)
jq.generated := $(GENERATED)/jq/src/builtin.inc

# The built-in functions that are written in jq, as a C string.
$(jq.generated): $(SOURCES)/jq/.fetched
	@mkdir -p $(@D)
	@echo '#define JQ_VERSION "0"' >$(@D)/version.h
	@sed 's/[\\"]/\\&/g; s/.*/"&\\n"/' $(jq.root)/builtin.jq >$@
