# Decoding: README.md says what this shows, and how to take a part.

DECODING := $(CARGO) run --quiet --release --package lfi-decoding -- $(addprefix --threads=,$(THREADS))

.PHONY: evidence-decoding-x86_64 evidence-decoding-arm64
# Each half uses every core, so they take turns.
evidence-decoding: evidence-decoding-x86_64
	@$(MAKE) evidence-decoding-arm64

evidence-decoding-x86_64: | $(RUST_TOOLS) $(LLVM_TOOLS)
	$(DECODING) x86_64 $(addprefix --seed=,$(SEED)) $(X86_64_PART)

evidence-decoding-arm64: | $(RUST_TOOLS) $(LLVM_TOOLS)
	$(DECODING) arm64 $(ARM64_PART)

# With --workspace, the dependencies have the features that test-rust builds them with.
evidence-decoding-briefly: | $(RUST_TOOLS) $(LLVM_TOOLS)
	$(CARGO) test --quiet --workspace --bin lfi-decoding -- --nocapture
