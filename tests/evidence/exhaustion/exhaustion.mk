# Runs out of memory, mappings, descriptors and threads at each request. It uses calls/audit.

EXHAUSTION_SOURCE := tests/evidence/exhaustion
EXHAUSTION_VARIANTS = $(or $(VARIANTS),address $(ARCHES))
exhaustion_guests = $(addprefix $(BUILD)/evidence/exhaustion/$(1)/,guest unguarded.lfi servant.lfi importer.lfi)

# $(call exhaustion_guest_rules,ARCH)
define exhaustion_guest_rules
$(call exhaustion_guests,$(1)) &: $(addprefix $(EXHAUSTION_SOURCE)/,guest.c guest.h guests.sh) \
		$(wildcard tests/embedding/guests/*.c) $(call lfi_toolchain,$(1))
	@mkdir -p $$(@D) && cd $$(@D) && arch=$(1) $(CURDIR)/$(EXHAUSTION_SOURCE)/guests.sh
endef
$(foreach arch,$(ARCHES),$(eval $(call exhaustion_guest_rules,$(arch))))

# QEMU tries a fifth as many points.
evidence-exhaustion: STRIDE ?= 1
evidence-exhaustion-briefly: STRIDE ?= 17
evidence-exhaustion evidence-exhaustion-briefly: $(call audited_liblfi,$(EXHAUSTION_VARIANTS)) \
		$(foreach arch,$(ARCHES),$(call exhaustion_guests,$(arch))) | $(AUDIT_TOOLS)
	@for variant in $(EXHAUSTION_VARIANTS); do \
		stride=$(STRIDE); [[ $$variant =~ address|$(HOST_ARCH) ]] || stride=$$((stride * 5)); \
		STRIDE=$$stride $(EXHAUSTION_SOURCE)/run.sh $$variant; \
	done
