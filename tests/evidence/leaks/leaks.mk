# `make evidence-leaks`: see README.md.

# $(call leaks_objects,ARCH)
leaks_objects = $(abspath $(call runtime_objects,$(1),$(call liblfi_sources,$(1))) \
	$(BUILD)/runtime/$(1)/liblfi_backtrace.a)

evidence-leaks: LEAKS_EXTENT := full
evidence-leaks-briefly: LEAKS_EXTENT := brief
evidence-leaks evidence-leaks-briefly: all $(if $(filter aarch64,$(ARCHES)),arm64) \
		| $(if $(filter x86_64,$(ARCHES)),$(call packages,qemu-user))
	@$(foreach arch,$(ARCHES),arch=$(arch) LIBLFI_OBJECTS='$(call leaks_objects,$(arch))' \
		tests/evidence/leaks/leaks.sh $(LEAKS_EXTENT);)
