busybox.source := busybox
busybox.tools := bubblewrap gcc $(if $(filter x86_64,$(HOST_ARCH)),gcc-aarch64-linux-gnu)

# Both architectures are held to what passes on the host without guards.
BUSYBOX_BASELINE := $(BUILD)/test-packages/busybox-baseline
BUSYBOX_SUITES := tests/packages/busybox/suites.sh tests/packages/busybox/inside.sh
$(foreach arch,$(ARCHES),$(eval busybox.$(arch).files := tests/packages/busybox/build.sh))
$(ARCHES:%=$(BUILD)/test-packages/%/busybox.passed): $(BUSYBOX_BASELINE).results

$(BUSYBOX_BASELINE)/busybox: $(SOURCES)/busybox/.fetched tests/packages/busybox/build.sh \
		$(call baseline_toolchain,$(HOST_ARCH))
	@echo "Building busybox without guards"
	@rm -rf $(@D) && mkdir -p $(dir $(@D)) && cp -a $(<D) $(@D)
	@cd $(@D) && MAKEFLAGS= $(abspath tests/packages/busybox/build.sh $(BIN)/lfi-clang) \
		-flfi-sandbox=none >$(abspath $(@D)).build.log 2>&1 </dev/null

$(BUSYBOX_BASELINE).results: $(BUSYBOX_BASELINE)/busybox $(BUSYBOX_SUITES) \
		| $(call packages,bubblewrap)
	@cd $(<D) && $(abspath tests/packages/busybox/suites.sh) native $(abspath $@) \
		>$(abspath $(<D)).check.log </dev/null
