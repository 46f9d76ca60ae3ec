# The guest's libraries, built through lfi-clang for each architecture and -flfi-sandbox mode.

MUSL := $(SOURCES)/musl
MIMALLOC := $(SOURCES)/mimalloc
LLVM := $(SOURCES)/llvm-toolchain-19
$(LLVM)/.fetched: sysroot/llvm-members.txt
$(LLVM)/.fetched: SOURCE_MEMBERS := $(strip $(file <sysroot/llvm-members.txt))

SYSROOT_INPUTS := $(filter-out sysroot/cxx/%,$(shell find sysroot -name '*.[ch]' -o -name '*.cpp')) \
	sysroot/libraries.mk sysroot/common.mk $(MUSL)/.fetched $(MIMALLOC)/.fetched $(LLVM)/.fetched
is_foreign = $(filter-out $(HOST_ARCH),$(1))
kernel_headers = $(if $(call is_foreign,$(1)), \
	$(addprefix /usr/$(1)-linux-gnu/include/,linux asm-generic asm), \
	$(addprefix /usr/include/,linux asm-generic $(1)-linux-gnu/asm))

# A sysroot, build/lib/lfi/ARCH/NAME, is made in two steps. Its file .built stands for the C
# libraries, and .built-cxx for the C++ ones. In a recipe for either, these are its own:
sysroot_objects = $(@D:$(BUILD)/lib/lfi/%=$(BUILD)/sysroot/%)$(@F:.built%=%)
sysroot_makefile = $(abspath sysroot/$(if $(filter %-cxx,$@),cxx/)libraries.mk)
# $(call make_libraries,ARCH,FLAGS[,CACHE])
make_libraries = $(MAKE) --silent -C $(sysroot_objects) -f $(sysroot_makefile) \
	CC='$(abspath $(BIN)/lfi-clang) --target=$(1)-linux-musl $(2)' CACHE='$(3)' CLANG=$(CLANG) \
	ARCH=$(1) ARCH_DIRECTORY=$(call arch_directory,$(1)) \
	KERNEL_HEADERS='$(call kernel_headers,$(1))' SYSROOT=$(abspath $(@D)) OURS=$(abspath sysroot) \
	MUSL=$(abspath $(MUSL)) MIMALLOC=$(abspath $(MIMALLOC)) LLVM=$(abspath $(LLVM))

# $(call sysroot_rule,ARCH,NAME,FLAGS,PREREQUISITES[,CACHE])
define sysroot_rule
$(call target_files,$(1))/$(2)/.built: $(4) | $(call wrapper,$(1)) \
		$(if $(call is_foreign,$(1)),$(call packages,linux-libc-dev-arm64-cross))
	@echo "Building the guest libraries for $(1) with $(3)"
	@rm -rf $$(@D) $$(sysroot_objects) && mkdir -p $$(@D) $$(sysroot_objects)
	@+$$(call make_libraries,$(1),$(3),$(5))
	@touch $$@
endef

assembly_cache = $(BUILD)/sysroot/$(1)/assembly
# $(call through_cache,ARCH,DIRECTORY,LEVEL)
through_cache = $(abspath sysroot/cached-cc.sh $(2) $(call target_files,$(1))/tools/as) -flfi-level=$(3)
# $(call guarded_sysroot_rule,ARCH,NAME,LEVEL[,PREREQUISITES])
guarded_sysroot_rule = $(call sysroot_rule,$(1),$(2),-flfi-level=$(3), \
	$(BIN)/lfi-clang $(call assembly_cache,$(1))/.emptied $(4), \
	$(call through_cache,$(1),$(call assembly_cache,$(1)),$(3)))

# What lfi-clang tells Clang. Assembly is stale only if this changes, whatever else does.
clang_flags = $(BUILD)/sysroot/$(1)/clang-flags
$(call clang_flags,%): $(BIN)/lfi-clang
	@mkdir -p $(@D) $(call target_files,$*)/full
	@flags=$$($< --target=$*-linux-musl '-###' -S -xc /dev/null 2>&1); \
		cmp -s - $@ <<<"$$flags" || echo "$$flags" >$@

$(call assembly_cache,%)/.emptied: $(call clang_flags,%) $(SYSROOT_INPUTS)
	@rm -rf $(@D) && mkdir $(@D) && touch $@

# The baseline does not pass through the rewriter, so only the wrapper's own source bears on it.
$(foreach arch,$(ARCHES),$(eval $(call guarded_sysroot_rule,$(arch),full,3)) \
	$(eval $(call sysroot_rule,$(arch),none,-flfi-sandbox=none, \
		$(SYSROOT_INPUTS) $(shell find toolchain-wrappers/src -type f))))

# Stores-only code is position-independent, so it cannot share the cached assembly.
$(foreach arch,$(ARCHES),$(eval $(call sysroot_rule,$(arch),stores,-flfi-sandbox=stores, \
	$(SYSROOT_INPUTS) $(BIN)/lfi-clang)))

# For processors with LSE: a copy, in which each object that holds an exclusive is built again.
LSE_FLAGS := -march=armv8.1-a -iquote $(abspath sysroot/arm64/lse)
define make_lse_libraries
	@rm -rf $(sysroot_objects)
	@cp -a $(BUILD)/sysroot/aarch64/$*$(@F:.built%=%) $(sysroot_objects)
	@find $(sysroot_objects) -name '*.o' -exec llvm-objdump-19 --disassemble {} + | \
		awk -F ':?\t' '/file format/ { file = $$1 } /\tlda?x[rp]/ { print file }' | xargs rm -f
	@+$(call make_libraries,aarch64,-flfi-sandbox=$* $(LSE_FLAGS))
	@touch $@
endef

$(call target_files,aarch64)/%-lse/.built: $(call target_files,aarch64)/%/.built
	@rm -rf $(@D) && cp -a $(<D) $(@D) && rm -f $@ $@-cxx
	$(make_lse_libraries)

include sysroot/cxx/cxx.mk

sysroot_tidies := $(ARCHES:%=sysroot-tidy-%)
.PHONY: sysroot-tidy $(sysroot_tidies)
sysroot-tidy: $(sysroot_tidies)
$(sysroot_tidies): sysroot-tidy-%: $(call target_files,%)/full/.built | $(call packages,clang-tidy-19)
	@directory=$(call arch_directory,$*); shopt -s nullglob; \
		clang-tidy-19 --quiet sysroot/{.,string,quick,$$directory,$$directory/*}/*.c -- \
		--target=$*-linux-musl --sysroot=$(<D) -DNDEBUG -D_GNU_SOURCE \
		-I sysroot/string -I sysroot/string/$$directory \
		$(addprefix -isystem ,$(MIMALLOC)/include $(MIMALLOC)/src $(LLVM)/compiler-rt/lib/builtins)
	@clang-tidy-19 --quiet --header-filter=sysroot/unwind/ sysroot/unwind/unwinder.cpp -- \
		--target=$*-linux-musl --sysroot=$(<D) -DNDEBUG -DGUARDED -D_LIBUNWIND_IS_NATIVE_ONLY \
		-nostdinc++ -fno-access-control $(addprefix -isystem $(LLVM)/libunwind/,include src)
