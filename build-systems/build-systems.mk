# lfi-env, and the files that configure each build system.

EXEC_LIBRARY := $(BUILD)/lib/lfi/liblfi-exec.so
EXEC_CFLAGS := -std=gnu17 -D_GNU_SOURCE -O2 -Wall -Wextra -Werror -fPIC -fstack-clash-protection
SHARE := $(BUILD)/share/lfi

# What a rule must depend on to configure a project for an architecture.
build_system_files = $(BIN)/lfi-env $(EXEC_LIBRARY) $(BIN)/$(1)-lfi-pkg-config \
	$(call target_files,$(1))/path/pkg-config $(addprefix $(SHARE)/$(1).,cmake ini site)
BUILD_SYSTEM_TOOLS := $(call packages,autoconf automake libtool cmake meson ninja-build pkgconf)

$(BIN)/lfi-env: $(call rust_sources,build-systems/src build-systems/Cargo.toml) | $(RUST_TOOLS)
	$(call cargo_product,lfi-build-systems,lfi-env)

$(EXEC_LIBRARY): build-systems/exec.c | $(LLVM_TOOLS)
	@mkdir -p $(@D)
	@$(CLANG) $(EXEC_CFLAGS) -fuse-ld=lld -shared -Wl,-z,defs,-z,now $< -o $@

from_template = mkdir -p $(@D) && sed 's/@ARCH@/$*/g' $< >$@
$(SHARE)/%.cmake: build-systems/templates/toolchain.cmake
	@$(from_template)
$(SHARE)/%.ini: build-systems/templates/meson.ini
	@$(from_template)
$(SHARE)/%.site: build-systems/templates/autoconf.sh
	@$(from_template)
$(BIN)/%-lfi-pkg-config: build-systems/templates/pkg-config.sh
	@$(from_template) && chmod +x $@

# lfi-env puts this directory on the PATH, for makefiles that ignore PKG_CONFIG.
$(call target_files,%)/path/pkg-config: $(BIN)/%-lfi-pkg-config
	@mkdir -p $(@D) && ln -sfr $< $@

.PHONY: build-systems build-systems-tidy
build-systems: $(foreach arch,$(ARCHES),$(call build_system_files,$(arch)))
all: $(call build_system_files,$(HOST_ARCH))
arm64: $(call build_system_files,aarch64)
test-scripts: | $(BUILD_SYSTEM_TOOLS)

lint-c: build-systems-tidy
build-systems-tidy: | $(call packages,clang-tidy-19)
	@clang-tidy-19 --quiet build-systems/exec.c -- $(EXEC_CFLAGS)
