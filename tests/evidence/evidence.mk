# `make evidence`: the checks behind docs/security.md. Each has a directory here, a target
# evidence-NAME, and a seeded slice, evidence-NAME-briefly, which `make test` runs.

EVIDENCE := $(patsubst tests/evidence/%/,%,$(wildcard tests/evidence/*/))
include $(foreach name,$(EVIDENCE),tests/evidence/$(name)/$(name).mk)

.PHONY: evidence evidence-briefly $(EVIDENCE:%=evidence-%) $(EVIDENCE:%=evidence-%-briefly)
evidence: $(EVIDENCE:%=evidence-%)
evidence-briefly: $(EVIDENCE:%=evidence-%-briefly)
