# `make test-packages-briefly`: Debian's dash and the SQLite shell, as several processes.

DASH := $(BUILD)/dash

# Debian's patches change Makefile.am.
$(DASH)/source/configure: $(SOURCES)/dash/.fetched | $(BUILD_SYSTEM_TOOLS)
	@rm -rf $(@D) && mkdir -p $(DASH) && cp -a $(<D) $(@D)
	@cd $(@D) && autoreconf --force --warnings=none

# $(call dash_rule,NAME,COMPILER_ARGUMENT,TOOLCHAIN) builds $(DASH)/NAME/src/dash.
# As a cross build it needs no lfi-run, so a change to the runtime does not repeat it.
define dash_rule
$(DASH)/$(1)/src/dash: $(DASH)/source/configure $(3)
	@rm -rf $(DASH)/$(1) && mkdir $(DASH)/$(1)
	@cd $(DASH)/$(1) && ../source/configure --quiet --disable-dependency-tracking \
		cross_compiling=yes ac_tool_warned=yes \
		CC='$(abspath $(BIN))/lfi-clang $(2)' CFLAGS='-O2 -w' CC_FOR_BUILD=$(CLANG) CFLAGS_FOR_BUILD=-O0
	@MAKEFLAGS= make --silent -C $(DASH)/$(1) >/dev/null
endef
$(eval $(call dash_rule,baseline,-flfi-sandbox=none,$(call baseline_toolchain,$(HOST_ARCH))))
$(foreach arch,$(ARCHES), \
	$(eval $(call dash_rule,$(arch),--target=$(arch)-linux-musl,$(call lfi_toolchain,$(arch)))))

.PHONY: test-packages-briefly
test: test-packages-briefly
test-packages-briefly: $(foreach name,baseline $(ARCHES),$(DASH)/$(name)/src/dash) \
		$(foreach config,native O2 arm64-level-3,$(PROGRAMS_OUT)/$(config)/sqlite) \
		$(BIN)/lfi-run $(ARM64_RUNNER)
	@tests/run.sh tests/packages/brief/*.sh
