# `make evidence-leaks`: see README.md.

LEAKS_NEEDS := all $(if $(filter aarch64,$(ARCHES)),arm64)
evidence-leaks: LEAKS_EXTENT := full
evidence-leaks-briefly: LEAKS_EXTENT := brief
evidence-leaks evidence-leaks-briefly: $(LEAKS_NEEDS) \
		| $(if $(filter x86_64,$(ARCHES)),$(call packages,qemu-user))
	@for arch in $(ARCHES); do arch=$$arch tests/evidence/leaks/leaks.sh $(LEAKS_EXTENT); done
