# $(call audited_liblfi,VARIANT), where that is an architecture or a sanitizer: see audit.h.

AUDIT := tests/evidence/calls/audit
AUDIT_C_FILES := $(wildcard $(AUDIT)/*.c)
audited_liblfi = $(foreach variant,$(1),$(BUILD)/evidence/audit/$(variant)/liblfi.a)
# These define arch_copy and arch_system_call, or need their true addresses.
UNAUDITED := %/transition.S.o %/host_context.c.o

# $(call audit_rules,VARIANT,ARCH,OBJECTS)
define audit_rules
audit_objects_$(1) := $(AUDIT_C_FILES:$(AUDIT)/%.c=$(BUILD)/evidence/audit/$(1)/%.o)
-include $$(audit_objects_$(1):.o=.d)

$(BUILD)/evidence/audit/$(1)/%.o: $(AUDIT)/%.c | $(LLVM_TOOLS) $(CROSS_C_LIBRARY)
	@mkdir -p $$(@D)
	@$(CLANG) --target=$(2)-linux-gnu -MMD -MP -c $$< -o $$@ $(call liblfi_cflags,$(2)) -O1 \
		-U_FORTIFY_SOURCE -Iruntime/include

$(call audited_liblfi,$(1)): $$(audit_objects_$(1)) $(3) $(BUILD)/runtime/$(2)/liblfi_backtrace.a
	@llvm-nm-19 $$(@D)/wrappers.o | sed -n 's/.* T audited_\(.*\)/\1 audited_\1/p' >$$(@D)/names
	@ld.lld-19 --relocatable --force-group-allocation $(filter-out $(UNAUDITED),$(3)) $$(lastword $$^) \
		-o $$(@D)/bound.o
	@llvm-objcopy-19 --redefine-syms=$$(@D)/names --remove-section=.llvmbc --remove-section=.llvmcmd \
		$$(@D)/bound.o
	@ld.lld-19 --relocatable $$(@D)/bound.o $(filter $(UNAUDITED),$(3)) $$(audit_objects_$(1)) \
		-o $$(@D)/lfi.o
	@llvm-objcopy-19 --wildcard --keep-global-symbols=runtime/exports.txt \
		--keep-global-symbol='audit*' --keep-global-symbol='__llvm_profile*' $$(@D)/lfi.o
	@rm -f $$@ && llvm-ar-19 rcs $$@ $$(@D)/lfi.o
endef

SANITIZE_coverage := -fprofile-instr-generate -fcoverage-mapping -fprofile-update=atomic
$(eval $(call sanitizer_rules,coverage))

$(foreach arch,$(ARCHES),$(eval $(call audit_rules,$(arch),$(arch), \
	$(call runtime_objects,$(arch),$(call liblfi_sources,$(arch))))))
$(foreach variant,$(SANITIZERS) coverage, \
	$(eval $(call audit_rules,$(variant),$(HOST_ARCH),$(call sanitized_objects,$(variant)))) \
	$(eval $(call audited_liblfi,$(variant)): | $(BUILD)/sanitizers/$(variant)/liblfi.a))

.PHONY: audit-tidy
lint-c: audit-tidy
audit-tidy: | $(call packages,clang-tidy-19)
	clang-tidy-19 --quiet $(AUDIT_C_FILES) -- $(call liblfi_cflags,$(HOST_ARCH)) -Iruntime/include
