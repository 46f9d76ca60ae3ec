# liblfi and lfi-run, for the host and, on another host, for ARM64.

LFI_VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
RUNTIME_CFLAGS := -std=gnu17 -D_GNU_SOURCE -O2 -g -Wall -Wextra -Werror -fPIC \
	-fstack-protector-strong -fstack-clash-protection -D_FORTIFY_SOURCE=2 \
	-ffunction-sections -fdata-sections -ffile-prefix-map=$(CURDIR)=.
# The base of slot zero is a null pointer.
RUNTIME_CFLAGS += -fno-delete-null-pointer-checks
# lfi-run reaches liblfi only through the public header.
LFI_RUN_CFLAGS := $(RUNTIME_CFLAGS) -Iruntime/include -DLFI_VERSION='"$(LFI_VERSION)"'
LFI_RUN_SOURCES := $(wildcard runtime/lfi-run/*.c)
include runtime/lfi-run/trace/trace.mk

# These take an architecture.
liblfi_cflags = $(RUNTIME_CFLAGS) -iquote runtime -iquote runtime/$(call arch_directory,$(1)) \
	-iquote runtime/include -iquote verifier/include
liblfi_sources = $(wildcard $(addprefix runtime/,*.c calls/*.c files/*.c library/*.c memory/*.c \
	network/*.c process/*.c $(call arch_directory,$(1))/*.[cS]))
runtime_objects = $(patsubst runtime/%,$(BUILD)/runtime/$(1)/%.o,$(2))

# $(call archive_liblfi,OBJECT) is the recipe for liblfi.a. All goes into that one object, whose other
# symbols are local, so that none can clash with a host's.
define archive_liblfi
	@mkdir -p $(@D)
	@ld.lld-19 --relocatable --force-group-allocation $(filter %.o %.a,$^) -o $(1)
	@llvm-objcopy-19 --wildcard --keep-global-symbols=runtime/exports.txt \
		--remove-section=.llvmbc --remove-section=.llvmcmd $(1)
	@rm -f $@ && llvm-ar-19 rcs $@ $(1)
endef

# $(call runtime_rules,ARCH,LIBRARY,PROGRAM[,RUST_TRIPLE,CROSS_TOOLS])
define runtime_rules
-include $(patsubst %.o,%.d,$(call runtime_objects,$(1),$(call liblfi_sources,$(1)) $(LFI_RUN_SOURCES)))

$(BUILD)/runtime/$(1)/%.o: runtime/% runtime/runtime.mk | $(LLVM_TOOLS) $(5)
	@mkdir -p $$(@D)
	@$(CLANG) --target=$(1)-linux-gnu -MMD -MP -c $$< -o $$@ \
		$$(if $$(filter lfi-run/%,$$*),$$(LFI_RUN_CFLAGS),$$(call liblfi_cflags,$(1)))

# One Rust library holds the verifier and the unwinder, so that they share Rust's own.
$(BUILD)/runtime/$(1)/liblfi_backtrace.a: $(call rust_sources,runtime/backtrace verifier) \
		| $(RUST_TOOLS) $(5)
	$$(call cargo_product,lfi-backtrace,liblfi_backtrace.a,$(4))

$(2): $(call runtime_objects,$(1),$(call liblfi_sources,$(1))) \
		$(BUILD)/runtime/$(1)/liblfi_backtrace.a runtime/exports.txt
	$$(call archive_liblfi,$(BUILD)/runtime/$(1)/lfi.o)

# Its thread and its signal handlers may outlast every handle, so it is never unloaded.
$(2:.a=.so): $(2)
	@$(CLANG) --target=$(1)-linux-gnu -fuse-ld=lld -shared -o $$@.0 -Wl,--whole-archive $$< \
		-Wl,--no-whole-archive,-soname,liblfi.so.0,-Bsymbolic,--gc-sections,-z,now,-z,defs,-z,nodelete
	@ln -sf liblfi.so.0 $$@

# Only lfi-run links this. It can, since liblfi's copy of Rust's library is local. A crate that
# listed both types of library would get no LTO, and so lfi-run more pages to relocate.
$(BUILD)/runtime/$(1)/liblfi_demangle.a: $(call rust_sources,runtime/demangle) | $(RUST_TOOLS) $(5)
	$$(call cargo_product,lfi-demangle,liblfi_demangle.a,$(4),rustc --crate-type=staticlib)

# Static, because loading shared libraries would take longer than starting the guest.
$(3): $(call runtime_objects,$(1),$(LFI_RUN_SOURCES)) $(2) $(BUILD)/runtime/$(1)/liblfi_demangle.a
	@mkdir -p $$(@D)
	@$(CLANG) --target=$(1)-linux-gnu -fuse-ld=lld -static-pie $$^ -o $$@ \
		-Wl,--gc-sections,-z,now,-z,pack-relative-relocs
endef

$(eval $(call runtime_rules,$(HOST_ARCH),$(BUILD)/lib/liblfi.a,$(BIN)/lfi-run))
ifneq ($(HOST_ARCH),aarch64)
$(eval $(call runtime_rules,aarch64,$(CROSS_FILES)/liblfi.a,$(CROSS_FILES)/lfi-run,$(CROSS_TRIPLE), \
	$(CROSS_C_LIBRARY) $(CROSS_RUST)/.fetched))
endif

$(BUILD)/include/lfi.h: runtime/include/lfi.h
	@install -D -m 644 $< $@

$(BUILD)/share/lfi/gdb_guest.py: runtime/lfi-run/gdb_guest.py
	@install -D -m 644 $< $@

$(BIN)/lfi-run: | $(BUILD)/share/lfi/gdb_guest.py

all: $(BIN)/lfi-run $(BUILD)/lib/liblfi.a $(BUILD)/lib/liblfi.so $(BUILD)/include/lfi.h
arm64: $(BUILD)/include/lfi.h $(or $(CROSS_FILES),$(BUILD)/lib)/liblfi.so

# What the architectures share is checked once, as the host compiles it.
.PHONY: runtime-tidy
runtime-tidy: | $(call packages,clang-tidy-19) $(CROSS_C_LIBRARY)
	@clang-tidy-19 --quiet $(filter %.c,$(call liblfi_sources,$(HOST_ARCH))) -- \
		$(call liblfi_cflags,$(HOST_ARCH))
	@clang-tidy-19 --quiet runtime/arm64/*.c -- --target=aarch64-linux-gnu $(call liblfi_cflags,aarch64)
	@clang-tidy-19 --quiet $(LFI_RUN_SOURCES) -- $(LFI_RUN_CFLAGS)
