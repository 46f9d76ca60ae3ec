# `make evidence-races`: see README.md.

RACES := tests/evidence/races
RACES_NEEDS = all $(if $(filter aarch64,$(ARCHES)),arm64)

# $(call races_figures,DIRECTORY...,SCRIPT...), for directories of build/tests.
races_figures = for directory in $(1); do for part in $(2); do \
	echo "$$part, $$directory:"; sed 's/^/  /' $(BUILD)/tests/$$directory/evidence/races/$$part/figures; \
	done; done

evidence-races evidence-races-briefly: export TIME_LIMIT = 14400
evidence-races: export CASE_LIMIT = 7200

evidence-races: $(RACES_NEEDS) $(BUILD)/sanitizers/address/liblfi.a $(BUILD)/sanitizers/thread/liblfi.a
	@tests/run.sh $(RACES)/steps.sh $(RACES)/calls.sh
	@for sanitizer in address thread; do \
		ARCHES=$(HOST_ARCH) SANITIZER=$$sanitizer tests/run.sh $(RACES)/calls.sh || exit; \
	done
	@$(call races_figures,$(ARCHES),steps calls)
	@$(call races_figures,$(HOST_ARCH)-address $(HOST_ARCH)-thread,calls)
	@echo "failures: 0"

evidence-races-briefly: $(RACES_NEEDS)
	@BRIEFLY=1 tests/run.sh $(RACES)/steps.sh $(RACES)/calls.sh
	@$(call races_figures,$(ARCHES),steps calls) | grep -v '^      '
	@echo "failures: 0"
