# `make test`, and its parts.

.PHONY: test test-rust test-scripts refresh-expected
test: lint test-rust test-scripts test-programs test-csmith evidence-briefly
	@echo "All tests passed."

test-rust: | $(RUST_TOOLS) $(LLVM_TOOLS)
	$(CARGO) test --quiet --workspace

# The scripts in these directories have make targets of their own.
TESTS := $(filter-out tests/programs/% tests/csmith/% tests/kernel/% tests/packages/% tests/clone/% \
	tests/evidence/%, $(wildcard tests/*/*.sh tests/*/*/*.sh))
export ARCHES
test-scripts: all $(if $(filter aarch64,$(ARCHES)),arm64) \
		| $(call packages,gdb iproute2 jq linux-perf time $(if $(QEMU),gdb-multiarch))
	@tests/run.sh $(TESTS)

refresh-expected: | $(RUST_TOOLS)
	REFRESH_EXPECTED=1 $(CARGO) test --quiet --package lfi-rewriter --test files samples_rewrite

# The Python packages of the linters and the proof.
VENV := $(BUILD)/venv/bin
$(VENV)/ruff: tests/requirements.txt | $(call packages,python3-venv ca-certificates)
	python3 -m venv $(BUILD)/venv
	$(VENV)/pip install --quiet --requirement $<
	@touch $@

include tests/bind/bind.mk
include tests/gcc/gcc.mk
include tests/embedding/embedding.mk
include tests/evidence/evidence.mk
include tests/lint.mk
include tests/kernel/kernel.mk
include tests/packages/packages.mk
