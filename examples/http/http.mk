# `make example-http` builds the HTTP function host, and starts it. See docs/example-http.md.

HTTP_EXAMPLE := $(BUILD)/examples/http

$(HTTP_EXAMPLE)/function.lfi: examples/http/function.c $(LFI_TOOLCHAIN)
	@mkdir -p $(@D)
	$(BIN)/lfi-clang -flfi-library -O2 -Wall -Wextra -Werror $< -o $@

$(HTTP_EXAMPLE)/http-host: $(call rust_sources,rust examples/http) $(LFI_CRATE) | $(RUST_TOOLS)
	$(call cargo_product,lfi-example-http,http-host)

.PHONY: example-http
example-http: $(HTTP_EXAMPLE)/http-host $(HTTP_EXAMPLE)/function.lfi
	$^ $(HTTP_OPTIONS)

# The tests, in examples/http/tests, serve this function.
test-rust: $(HTTP_EXAMPLE)/function.lfi
