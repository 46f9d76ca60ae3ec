# Fuzzes sequences of runtime calls, and of calls of lfi.h.

include tests/evidence/calls/audit/audit.mk

CALLS_SOURCE := tests/evidence/calls
CALLS_VARIANTS = $(or $(VARIANTS),$(SANITIZERS) $(filter-out $(HOST_ARCH),$(ARCHES)))
CALLS_STEPS := $(filter-out program library,$(basename $(notdir $(wildcard $(CALLS_SOURCE)/guest/*.c))))

# $(call calls_guest_rules,ARCH)
define calls_guest_rules
$(BUILD)/evidence/calls/$(1)/%.o: $(CALLS_SOURCE)/guest/%.c $(CALLS_SOURCE)/guest/fuzz.h \
		$(CALLS_SOURCE)/arena.h $(call lfi_toolchain,$(1))
	@mkdir -p $$(@D)
	@$(BIN)/lfi-clang --target=$(1)-linux-musl -O1 -Wall -Wextra -Werror -c $$< -o $$@

$(addprefix $(BUILD)/evidence/calls/$(1)/,program library): %: %.o \
		$(CALLS_STEPS:%=$(BUILD)/evidence/calls/$(1)/%.o)
	@$(BIN)/lfi-clang --target=$(1)-linux-musl $$(if $$(filter library,$$(@F)),-flfi-library) $$^ -lm -o $$@
endef
$(foreach arch,$(ARCHES),$(eval $(call calls_guest_rules,$(arch))))

calls_guests = $(foreach arch,$(1),$(addprefix $(BUILD)/evidence/calls/$(arch)/,program library))
AUDIT_TOOLS := $(BUILD)/include/lfi.h $(QEMU) $(call packages,iproute2 mount util-linux)

# TSan and QEMU get a fifth as many calls, which need not reach every row.
evidence-calls: CALLS ?= 3000000
evidence-calls-briefly: CALLS ?= 150000
evidence-calls evidence-calls-briefly: $(call calls_guests,$(ARCHES)) $(call audited_liblfi,$(CALLS_VARIANTS)) | $(AUDIT_TOOLS)
	@for variant in $(CALLS_VARIANTS); do \
		calls=$(CALLS); [[ $$variant == address ]] || calls=$$((calls / 5)); \
		CALLS=$$calls EVERY_ROW=$$((calls >= 100000)) $(CALLS_SOURCE)/run.sh $$variant; \
	done

.PHONY: evidence-calls-coverage
evidence-calls-coverage: CALLS ?= 1000000
evidence-calls-coverage: $(call calls_guests,$(HOST_ARCH)) $(call audited_liblfi,coverage) | $(AUDIT_TOOLS)
	@CALLS=$(CALLS) $(CALLS_SOURCE)/run.sh coverage
	@cd $(BUILD)/evidence/calls/run-coverage && llvm-profdata-19 merge default.profraw -o profile && \
		llvm-cov-19 report host -instr-profile=profile -ignore-filename-regex=tests/ \
		-show-region-summary=false -show-branch-summary=false
