# `make install`, `make uninstall` and `make dist`. docs/install.md describes the tree.

PREFIX ?= /usr/local
DIST_NAME := lfi-$(LFI_VERSION)-$(HOST_ARCH)-linux
DIST := $(BUILD)/dist/$(DIST_NAME).tar.gz
LICENCES := $(BUILD)/share/doc/lfi/licences
INSTALLER := python3 -B -m install.main

# What each of pkg-config's packages links. `-Wl,` would split a path at its commas.
LIBS.lfi := -l:liblfi.a -lm
LIBS.lfi-shared := -Xlinker -rpath=$${libdir} -llfi

# $(call pkg_config_rule,GOAL,LIBRARY_DIRECTORY,WAY_TO_PREFIX)
define pkg_config_rule
$(1): $(2)/pkgconfig/lfi.pc $(2)/pkgconfig/lfi-shared.pc
$(2)/pkgconfig/%.pc: install/lfi.pc.in install/install.mk Cargo.toml
	@mkdir -p $$(@D)
	@sed 's|@NAME@|$$*|; s|@TO_PREFIX@|$(3)|; s|@VERSION@|$(LFI_VERSION)|; s|@LIBS@|$$(LIBS.$$*)|' $$< >$$@
endef
$(eval $(call pkg_config_rule,all,$(BUILD)/lib,../..))
ifdef CROSS_FILES
$(eval $(call pkg_config_rule,arm64,$(CROSS_FILES),../../../..))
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
