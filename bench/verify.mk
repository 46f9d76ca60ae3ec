# `make bench-verify`: how fast one core verifies a small and a large program.

VERIFIED_CONFIGS := $(if $(filter x86_64,$(ARCHES)),O2) arm64-level-3
LARGE_TEXT := 50000000

# The objects of all the programs, over and over until their text is that large.
define large_rule
$(PROGRAMS_OUT)/$(1)/large: $(foreach program,$(TESTED_PROGRAMS),$(call objects_of,$(1),$(program))) \
		$(call linker_of,$(1))
	@objects=($$(filter %.o,$$^)); \
		size=$$$$(llvm-size-19 -A "$$$${objects[@]}" | awk '/^\.text/ { sum += $$$$2 } END { print sum }'); \
		for _ in $$$$(seq 0 $$$$(($(LARGE_TEXT) / size))); do printf '%s\n' "$$$${objects[@]}"; done >$$@.list
	@$$(CONFIG.$(1)) @$$@.list -lm -Wl,--allow-multiple-definition,--no-gc-sections -o $$@
endef
$(foreach config,$(VERIFIED_CONFIGS),$(eval $(call large_rule,$(config))))

.PHONY: bench-verify
bench-verify: $(foreach config,$(VERIFIED_CONFIGS),$(addprefix $(PROGRAMS_OUT)/$(config)/,sqlite large))
	@$(CARGO) run --quiet --release --package lfi-verifier --example speed -- $(BIN)/lfi-verify $^
