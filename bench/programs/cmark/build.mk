cmark.package := cmark
cmark.root := $(SOURCES)/cmark/src
cmark.sources := $(addsuffix .c,blocks buffer cmark cmark_ctype commonmark houdini_href_e \
	houdini_html_e houdini_html_u html inlines iterator latex main man node references render \
	scanners utf8 xml)
cmark.flags := -DNDEBUG -I$(GENERATED)/cmark
cmark.generated := $(GENERATED)/cmark/config.h

# The three headers that CMake would make. No workload prints the version.
$(cmark.generated): $(SOURCES)/cmark/.fetched
	@mkdir -p $(@D)
	@echo '#define CMARK_EXPORT' >$(@D)/cmark_export.h
	@sed 's/@[A-Z_]*@/0/g' $(cmark.root)/cmark_version.h.in >$(@D)/cmark_version.h
	@sed 's/#cmakedefine/#define/' $(cmark.root)/config.h.in >$@
