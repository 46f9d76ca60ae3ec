# The C++ libraries. They are a step of their own, so that work in C need not wait for them.

# What a rule must depend on to build C++ for an architecture, in each mode.
cxx_lfi_toolchain = $(call lfi_toolchain,$(1)) $(addsuffix -cxx,$(call sysroots,$(1),full))
cxx_stores_toolchain = $(call stores_toolchain,$(1)) $(addsuffix -cxx,$(call sysroots,$(1),stores))
cxx_baseline_toolchain = $(addsuffix -cxx,$(call sysroots,$(1),none))

CXX_INPUTS := $(filter-out %/cxx.mk,$(wildcard sysroot/cxx/*)) sysroot/common.mk \
	$(MUSL)/.fetched $(LLVM)/.fetched
cxx_cache = $(BUILD)/sysroot/$(1)/assembly-cxx

$(call cxx_cache,%)/.emptied: $(call clang_flags,%) $(CXX_INPUTS)
	@rm -rf $(@D) && mkdir $(@D) && touch $@

# $(call cxx_rule,ARCH,MODE,PREREQUISITES[,CACHE]). It waits until the LSE sysroot has been copied.
define cxx_rule
$(call target_files,$(1))/$(2)/.built-cxx: $(call sysroots,$(1),$(2)) $(3)
	@echo "Building the C++ libraries for $(1) with -flfi-sandbox=$(2)"
	@rm -rf $$(sysroot_objects) && mkdir $$(sysroot_objects)
	@+$$(call make_libraries,$(1),-flfi-sandbox=$(2),$(4))
	@touch $$@

toolchain-$(1): $(addsuffix -cxx,$(call sysroots,$(1),$(2)))
endef

$(foreach arch,$(ARCHES),$(eval $(call cxx_rule,$(arch),none,$(CXX_INPUTS))) \
	$(eval $(call cxx_rule,$(arch),stores,$(CXX_INPUTS))) \
	$(eval $(call cxx_rule,$(arch),full,$(call cxx_cache,$(arch))/.emptied, \
		$(call through_cache,$(arch),$(call cxx_cache,$(arch)),3))))

$(call target_files,aarch64)/%-lse/.built-cxx: $(call target_files,aarch64)/%/.built-cxx
	$(make_lse_libraries)

.PHONY: cxx-tidy
lint-c: cxx-tidy
cxx-tidy: $(TARGET_FILES)/full/.built-cxx | $(call packages,clang-tidy-19)
	@clang-tidy-19 --quiet tests/cxx/*.cpp -- -std=c++20 -stdlib=libc++ \
		--target=$(HOST_ARCH)-linux-musl --sysroot=$(<D)
