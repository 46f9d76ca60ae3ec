# `make install`, `make uninstall` and `make dist`. docs/install.md describes the tree.

PREFIX ?= /usr/local
DIST_NAME := lfi-$(LFI_VERSION)-$(HOST_ARCH)-linux
DIST := $(BUILD)/dist/$(DIST_NAME).tar.gz
LICENCES := $(BUILD)/share/doc/lfi/licences
INSTALLER := python3 -B -m install.main

# $(call pkg_config_rule,LIBRARY_DIRECTORY,WAY_TO_PREFIX)
define pkg_config_rule
$(1)/pkgconfig/lfi.pc: install/lfi.pc.in Cargo.toml
	@mkdir -p $$(@D)
	@sed 's|@TO_PREFIX@|$(2)|; s|@VERSION@|$(LFI_VERSION)|' $$< >$$@
endef
$(eval $(call pkg_config_rule,$(BUILD)/lib,../..))
all: $(BUILD)/lib/pkgconfig/lfi.pc
ifdef CROSS_FILES
$(eval $(call pkg_config_rule,$(CROSS_FILES),../../../..))
arm64: $(CROSS_FILES)/pkgconfig/lfi.pc
endif

$(LICENCES)/.gathered: install/licences.py Cargo.lock $(MUSL)/.fetched $(MIMALLOC)/.fetched \
		| $(RUST_TOOLS) $(LLVM_TOOLS) $(call packages,python3)
	@rm -rf $(@D)
	@MAKEFLAGS= python3 -B -m install.licences $(SOURCES) $(@D)
	@touch $@

.PHONY: installable install uninstall dist
installable: all $(if $(filter aarch64,$(ARCHES)),arm64) $(LICENCES)/.gathered \
	| $(call packages,python3 lowdown)

# The environment carries the path, whatever characters it has.
install uninstall: export INSTALL_ROOT = $(DESTDIR)
install uninstall: export INSTALL_PREFIX = $(PREFIX)
install: installable
	@$(INSTALLER) install --destdir="$$INSTALL_ROOT" -- "$$INSTALL_PREFIX"
uninstall:
	@$(INSTALLER) uninstall --destdir="$$INSTALL_ROOT" -- "$$INSTALL_PREFIX"

dist: installable
	@$(INSTALLER) pack $(DIST)

test-scripts: installable | $(call packages,pkgconf mandoc zsh fish)

# This builds everything again, so `make test` leaves it out.
.PHONY: test-clone
test-clone: | $(call packages,git pkgconf) $(QEMU)
	@ARCHES=$(HOST_ARCH) TIME_LIMIT=10800 tests/run.sh tests/clone/clone.sh
