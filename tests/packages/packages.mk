# `make test-packages`: real projects, unmodified, through their own build systems and tests.

# Each has a directory here, whose package.mk sets NAME.source to its Debian source package.
# NAME.tools may list Debian packages that it needs, and NAME.needs other packages of this list.
PACKAGE_FILES := $(wildcard tests/packages/*/package.mk)
PACKAGES := $(PACKAGE_FILES:tests/packages/%/package.mk=%)
include $(PACKAGE_FILES)

package_directory = $(BUILD)/test-packages/$(2)/$(1)

# $(call package_rules,NAME,ARCH)
define package_rules
$(call package_directory,$(1),$(2)).built: tests/packages/$(1)/recipe.sh \
		$(SOURCES)/$($(1).source)/.fetched $(call lfi_toolchain,$(2)) $(call build_system_files,$(2)) \
		$(foreach other,$($(1).needs),$(call package_directory,$(other),$(2)).built) $($(1).$(2).files) \
		| $(BIN)/lfi-run $(if $(filter aarch64,$(2)),$(ARM64_RUNNER)) $(BUILD_SYSTEM_TOOLS) \
		$(if $($(1).tools),$(call packages,$($(1).tools)))
	@tests/packages/run.sh build $(1) $(2) $(SOURCES)/$($(1).source)
	@touch $$@

$(call package_directory,$(1),$(2)).passed: $(call package_directory,$(1),$(2)).built \
		$(wildcard tests/packages/$(1)/expected-failures) tests/packages/run.sh \
		$(BIN)/lfi-run $(if $(filter aarch64,$(2)),$(ARM64_RUNNER))
	@tests/packages/run.sh check $(1) $(2)
	@touch $$@
endef
$(foreach name,$(PACKAGE_FILES:tests/packages/%/package.mk=%),$(foreach arch,$(ARCHES), \
	$(eval $(call package_rules,$(name),$(arch)))))

.PHONY: test-packages
test-packages: $(foreach name,$(PACKAGES),$(foreach arch,$(ARCHES), \
		$(call package_directory,$(name),$(arch)).passed))
	@echo "All packages gave the expected results."

include tests/packages/brief/brief.mk
