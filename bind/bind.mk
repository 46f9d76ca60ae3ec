# lfi-bind, and the header that its stubs include.

# What a rule must depend on to make stubs, and to compile them.
LFI_BIND := $(BIN)/lfi-bind $(BUILD)/include/lfi_bind.h $(BUILD)/include/lfi.h

$(BIN)/lfi-bind: $(call rust_sources,bind/src bind/Cargo.toml) | $(RUST_TOOLS) $(LLVM_TOOLS)
	$(call cargo_product,lfi-bind,lfi-bind)

$(BUILD)/include/lfi_bind.h: bind/include/lfi_bind.h
	@install -D -m 644 $< $@

all: $(LFI_BIND)
