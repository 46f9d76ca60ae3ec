# lfi-clang, and the files that it looks for beside itself.

$(BIN)/lfi-clang: $(call rust_sources,rewriter toolchain-wrappers/src) | $(RUST_TOOLS) $(LLVM_TOOLS)
	$(call cargo_product,lfi-toolchain-wrappers,lfi-clang)

# Its other names. With the prefix `ARCH-`, each builds for that architecture.
COMPILERS := lfi-clang lfi-clang++ lfi-gcc
COMPILER_LINKS := $(addprefix $(BIN)/,$(filter-out lfi-clang,$(COMPILERS)) \
	$(foreach arch,$(ARCHES),$(COMPILERS:%=$(arch)-%)))
$(COMPILER_LINKS): | $(BIN)/lfi-clang
	ln -sf lfi-clang $@

target_files = $(BUILD)/lib/lfi/$(1)
wrapper = $(BIN)/lfi-clang $(COMPILER_LINKS) $(call target_files,$(1))/include/lfi_guest.h \
	$(addprefix $(call target_files,$(1))/tools/,as ld ar nm objcopy objdump ranlib strip)
LIBRARY_VARIANT.aarch64 := -lse
# $(call sysroots,ARCH,MODE)
sysroots = $(patsubst %,$(call target_files,$(1))/%/.built,$(2) $(LIBRARY_VARIANT.$(1):%=$(2)%))

# What a rule must depend on to compile and link for an architecture, in each mode.
lfi_toolchain = $(call wrapper,$(1)) $(call target_files,$(1))/sandbox.ld $(BIN)/lfi-verify \
	$(call sysroots,$(1),full)
stores_toolchain = $(call lfi_toolchain,$(1)) $(call sysroots,$(1),stores)
baseline_toolchain = $(call sysroots,$(1),none)

define target_rules
$(call target_files,$(1))/tools/%: | $(BIN)/lfi-clang
	@mkdir -p $$(@D)
	ln -sfr $(BIN)/lfi-clang $$@

$(call target_files,$(1))/sandbox.ld: toolchain-wrappers/$(call arch_directory,$(1))/sandbox.ld \
		toolchain-wrappers/sections.ld
	@mkdir -p $$(@D)
	cat $$^ >$$@

$(call target_files,$(1))/include/lfi_guest.h: toolchain-wrappers/include/lfi_guest.h
	install -D -m 644 $$< $$@

.PHONY: toolchain-$(1)
toolchain-$(1): $(call stores_toolchain,$(1)) $(call baseline_toolchain,$(1))
endef
$(foreach arch,$(ARCHES),$(eval $(call target_rules,$(arch))))

# The same for the default target.
TARGET_FILES := $(call target_files,$(HOST_ARCH))
LFI_TOOLCHAIN := $(call lfi_toolchain,$(HOST_ARCH))

.PHONY: toolchain
toolchain: $(ARCHES:%=toolchain-%)
all: toolchain-$(HOST_ARCH)
arm64: toolchain-aarch64
