# `make example-png` builds libpng as a sandboxed library, and a decoder that calls it.

PNG_OUT := $(BUILD)/examples/png
PNG_SOURCES := $(addprefix libpng1.6/png,.c $(addsuffix .c,error get mem pread read rio rtran rutil \
		set trans wio write wtran wutil)) \
	$(addprefix libpng1.6/intel/,intel_init.c filter_sse2_intrinsics.c) \
	$(addprefix libpng1.6/arm/,arm_init.c filter_neon_intrinsics.c palette_neon_intrinsics.c) \
	$(addprefix zlib/,$(addsuffix .c,adler32 crc32 deflate inffast inflate inftrees trees zutil))
PNG_INCLUDES := -I$(PNG_OUT) -I$(SOURCES)/libpng1.6

# libpng's default configuration.
$(PNG_OUT)/pnglibconf.h: $(SOURCES)/libpng1.6/.fetched $(SOURCES)/zlib/.fetched
	@install -D -m 644 $(<D)/scripts/pnglibconf.h.prebuilt $@

define png_rules
$(PNG_OUT)/$(1)/%.o: $(PNG_OUT)/pnglibconf.h $(call lfi_toolchain,$(1))
	@mkdir -p $$(@D)
	@$(BIN)/$(1)-lfi-clang -O2 -w -DPNG_INTEL_SSE $(PNG_INCLUDES) -I$(SOURCES)/zlib \
		-c $(SOURCES)/$$*.c -o $$@

$(PNG_OUT)/$(1)/libpng.lfi: $(PNG_SOURCES:%.c=$(PNG_OUT)/$(1)/%.o)
	@$(BIN)/$(1)-lfi-clang -flfi-library $$^ -lm -o $$@
	@echo "Built $$@"

$(PNG_OUT)/$(1)/png_box.h: $(PNG_OUT)/pnglibconf.h $(LFI_BIND) $(call lfi_toolchain,$(1))
	@mkdir -p $$(@D)
	$(BIN)/lfi-bind --target=$(1)-linux-musl $(PNG_INCLUDES) --only 'png_image_*' png.h -o $$@
endef
$(foreach arch,$(ARCHES),$(eval $(call png_rules,$(arch))))

PNG_HOST_FLAGS := $(PNG_INCLUDES) -I$(PNG_OUT)/$(HOST_ARCH) -I$(BUILD)/include
$(PNG_OUT)/decode: examples/png/decode.c $(PNG_OUT)/$(HOST_ARCH)/png_box.h $(BUILD)/lib/liblfi.a
	$(CLANG) -O2 -Wall -Wextra -fuse-ld=lld $(PNG_HOST_FLAGS) $< $(BUILD)/lib/liblfi.a -lm -o $@

.PHONY: example-png
example-png: $(PNG_OUT)/decode $(PNG_OUT)/$(HOST_ARCH)/libpng.lfi
