# `make evidence-fuzzing`. README.md here says what it checks.

FUZZING := tests/evidence/fuzzing
FUZZ_BUILD := $(BUILD)/evidence/fuzzing
FUZZ_RUST_SOURCES := $(call rust_sources,rewriter verifier) $(FUZZING)/Cargo.toml \
	$(wildcard $(FUZZING)/targets/*.rs $(FUZZING)/tool/*.rs)
FUZZ_TOOL := $(FUZZ_BUILD)/fuzz-tool
FUZZ_TOOLCHAINS := $(foreach arch,$(ARCHES),$(call lfi_toolchain,$(arch)) $(call baseline_toolchain,$(arch)))

# The slice is blind: it has no coverage to go by, so it can use the builds that the other tests do.
$(FUZZ_TOOL) $(FUZZ_BUILD)/blind/libfuzz_targets.a &: $(FUZZ_RUST_SOURCES) | $(RUST_TOOLS)
	$(CARGO) build --quiet --workspace --example fuzz-tool --example fuzz_targets
	@install -D $(BUILD)/cargo/debug/examples/fuzz-tool $(FUZZ_TOOL)
	@install -D $(BUILD)/cargo/debug/examples/libfuzz_targets.a $(FUZZ_BUILD)/blind/libfuzz_targets.a

$(FUZZ_BUILD)/blind/loader-fuzzer: $(call sanitized_objects,address) \
	$(BUILD)/runtime/$(HOST_ARCH)/liblfi_backtrace.a

# Naming the target keeps these flags from build scripts and macros.
FUZZ_TRIPLE := $(HOST_ARCH)-unknown-linux-gnu
FUZZ_CARGO := RUSTFLAGS='-Cpasses=sancov-module $(addprefix -Cllvm-args=-sanitizer-coverage-, \
	level=3 inline-8bit-counters pc-table trace-compares)' CARGO_INCREMENTAL=0 \
	$(CARGO) build --quiet --target=$(FUZZ_TRIPLE) --config profile.dev.opt-level=2
FUZZ_PRODUCTS := $(BUILD)/cargo/$(FUZZ_TRIPLE)/debug

$(FUZZ_BUILD)/guided/libfuzz_targets.a: $(FUZZ_RUST_SOURCES) | $(RUST_TOOLS)
	$(FUZZ_CARGO) --package lfi-fuzzing --example fuzz_targets
	@install -D $(FUZZ_PRODUCTS)/examples/$(@F) $@

$(FUZZ_BUILD)/guided/liblfi_backtrace.a: $(call rust_sources,runtime/backtrace verifier) | $(RUST_TOOLS)
	$(FUZZ_CARGO) --package lfi-backtrace
	@install -D $(FUZZ_PRODUCTS)/$(@F) $@

# The files of the runtime that read a program, or what was made of one.
FUZZ_READERS := module.c layout.c initial_stack.c debugging.c trap.c library/library.c memory/image.c
-include $(FUZZ_READERS:%=$(FUZZ_BUILD)/guided/runtime/%.d)
$(FUZZ_BUILD)/guided/runtime/%.o: runtime/% | $(LLVM_TOOLS)
	@mkdir -p $(@D)
	@$(CLANG) -MMD -MP -c $< -o $@ $(call liblfi_cflags,$(HOST_ARCH)) -O1 -U_FORTIFY_SOURCE \
		$(SANITIZE_address) -fsanitize=fuzzer-no-link

$(FUZZ_BUILD)/guided/loader-fuzzer: $(FUZZ_READERS:%=$(FUZZ_BUILD)/guided/runtime/%.o) \
	$(filter-out $(FUZZ_READERS:%=$(BUILD)/sanitizers/address/%.o),$(call sanitized_objects,address)) \
	$(FUZZ_BUILD)/guided/liblfi_backtrace.a

FUZZ_VERDICTS := $(FUZZING)/targets/verdicts.c $(FUZZING)/targets/verdicts.h
$(FUZZ_BUILD)/blind/%-fuzzer: FUZZ_DEFINES := -DBLIND
$(FUZZ_BUILD)/%/loader-fuzzer: $(FUZZING)/targets/loader.c $(FUZZ_VERDICTS) | $(SANITIZER_LIBRARIES)
	@mkdir -p $(@D)
	@$(CLANG) -O1 -g -Wall -Wextra -Werror -Iruntime/include -Iverifier/include -fuse-ld=lld \
		$(SANITIZE_address) -fsanitize=fuzzer -Wl,--wrap=mmap $(FUZZ_DEFINES) $(filter-out %.h,$^) -o $@

$(FUZZ_BUILD)/%/rust-fuzzer: $(FUZZ_VERDICTS) $(FUZZ_BUILD)/%/libfuzz_targets.a | $(SANITIZER_LIBRARIES)
	@$(CLANG) -O1 -fuse-ld=lld -fsanitize=fuzzer $(FUZZ_DEFINES) $(filter-out %.h,$^) -o $@ \
		-Wl,--undefined=LLVMFuzzerCustomMutator,--undefined=LLVMFuzzerCustomCrossOver

$(FUZZ_BUILD)/seeds/.made: $(FUZZ_TOOL) $(FUZZ_TOOLCHAINS) $(FUZZING)/make-seeds.sh $(FUZZING)/seed.c \
		$(shell find $(FUZZING)/programs rewriter/tests verifier/tests -type f) | $(call packages,python3)
	@$(FUZZING)/make-seeds.sh $(FUZZ_TOOL) $(@D)
	@touch $@

# $(call fuzzing_rules,TARGET,MODE,FUZZING,REWRITING). The last two are in thousandths of the usual run.
define fuzzing_rules
$(1): $(addprefix $(FUZZ_BUILD)/,$(2)/rust-fuzzer $(2)/loader-fuzzer seeds/.made) $(BIN)/lfi-rewrite \
		$(BIN)/lfi-run $(if $(filter aarch64,$(ARCHES)),$(ARM64_RUNNER))
	@$(FUZZING)/fuzz.sh $(2) $(FUZZ_BUILD)/$(2) $(3)
	@for arch in $(ARCHES); do \
		arch=$$$$arch $(FUZZING)/rewriting.sh $(FUZZ_TOOL) $(FUZZ_BUILD)/$(2) $(4); \
	done
endef
FUZZ_SCALE := 1
$(eval $(call fuzzing_rules,evidence-fuzzing,guided,$(FUZZ_SCALE)000,$(FUZZ_SCALE)000))
$(eval $(call fuzzing_rules,evidence-fuzzing-briefly,blind,200,60))
