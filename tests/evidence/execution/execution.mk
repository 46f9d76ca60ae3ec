# `make evidence-execution`: runs generated programs that the verifier accepts. See README.md.

EXECUTION := tests/evidence/execution
EXECUTION_BUILD := $(BUILD)/evidence/execution
EXECUTION_HEADERS := $(wildcard $(EXECUTION)/*.h $(EXECUTION)/*/*.h runtime/*/cpu.h) \
	runtime/layout.h runtime/include/lfi.h verifier/include/lfi_verifier.h tests/runtime/check.h

# $(call execution_sources,ARCH,NAMES): those of the named files that are portable or for ARCH.
execution_sources = $(wildcard $(foreach name,chance program $(2), \
	$(EXECUTION)/$(name).c $(EXECUTION)/$(call arch_directory,$(1))/$(name).[cS]))

# $(call execution_link,ARCH). A signal's handler starts with a guest's %fs, so no stack protector.
define execution_link
	@mkdir -p $(@D)
	@$(CLANG) --target=$(1)-linux-gnu -std=gnu17 -O2 -Wall -Wextra -Werror -fno-stack-protector \
		-fno-strict-aliasing -Iruntime/include -Iverifier/include -fuse-ld=lld -static-pie \
		-Wl,--gc-sections,--strip-debug $(filter-out %.h,$^) -o $@
endef

# $(call execution_rules,ARCH). The generator runs on the host, whatever it generates for.
define execution_rules
$(EXECUTION_BUILD)/$(1)/generate: $(call execution_sources,$(1),generate encodings idioms verified) \
		$(BUILD)/runtime/$(HOST_ARCH)/liblfi_backtrace.a $(EXECUTION_HEADERS) | $(LLVM_TOOLS)
	$$(call execution_link,$(HOST_ARCH))

$(EXECUTION_BUILD)/$(1)/step: \
		$(call execution_sources,$(1),step stepper arena hostile machine extended_state verified) \
		$(BUILD)/runtime/$(1)/liblfi_backtrace.a $(EXECUTION_HEADERS) | $(LLVM_TOOLS)
	$$(call execution_link,$(1))

$(EXECUTION_BUILD)/$(1)/hosted: $(call execution_sources,$(1),hosted hostile prologue) \
		$(if $(filter $(HOST_ARCH),$(1)),$(BUILD)/lib,$(CROSS_FILES))/liblfi.a $(EXECUTION_HEADERS)
	$$(call execution_link,$(1))

.PHONY: evidence-execution-$(1) evidence-execution-$(1)-briefly
evidence-execution-$(1) evidence-execution-$(1)-briefly: \
		$(addprefix $(EXECUTION_BUILD)/$(1)/,generate step hosted) \
		$(if $(filter $(HOST_ARCH),$(1)),,$(QEMU)) | $(call packages,python3)
evidence-execution-$(1):
	@arch=$(1) $(EXECUTION)/run.sh $(EXECUTION_BUILD)/$(1) $(or $(SEED),1) \
		$(or $(EXECUTION_PROGRAMS),$(EXECUTION_PROGRAMS_$(1))) $(if $(EXECUTION_PROGRAMS),0,100)
evidence-execution-$(1)-briefly:
	@arch=$(1) $(EXECUTION)/run.sh $(EXECUTION_BUILD)/$(1) 1 $(EXECUTION_SLICE_$(1)) 90

evidence-execution: evidence-execution-$(1)
evidence-execution-briefly: evidence-execution-$(1)-briefly
endef

EXECUTION_PROGRAMS_x86_64 := 12000
EXECUTION_PROGRAMS_aarch64 := 6000
EXECUTION_SLICE_x86_64 := 700
EXECUTION_SLICE_aarch64 := 400
$(foreach arch,$(ARCHES),$(eval $(call execution_rules,$(arch))))
