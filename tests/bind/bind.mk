# What the tests of lfi-bind and of the PNG example need, and their lint.

test-scripts: example-png $(foreach arch,$(ARCHES),$(addprefix $(PNG_OUT)/$(arch)/,libpng.lfi png_box.h)) \
	$(foreach package,expat libzstd lua5.4,$(SOURCES)/$(package)/.fetched) $(sqlite.generated) \
	| $(call packages,g++ libpng-dev)

# These include headers that lfi-bind writes.
BIND_C_FILES := examples/png/decode.c $(wildcard tests/bind/*.c)
BIND_LINT := $(BUILD)/tests/bind-lint

.PHONY: bind-tidy
lint-c: bind-tidy
bind-tidy: $(PNG_OUT)/$(HOST_ARCH)/png_box.h | $(call packages,clang-tidy-19)
	@mkdir -p $(BIND_LINT)
	@$(BIN)/lfi-bind --quiet tests/bind/sample.h -o $(BIND_LINT)/sample_box.h
	@clang-tidy-19 --quiet --header-filter='bind/[a-z/_]*\.h' $(BIND_C_FILES) -- \
		$(PNG_HOST_FLAGS:-I$(BUILD)/include=) -Ibind/include -Iruntime/include -Itests/bind -I$(BIND_LINT)
