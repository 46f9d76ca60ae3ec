# `make test-csmith`: random C programs compute the same in a sandbox as natively.

CSMITH_COUNT := 300
test: CSMITH_COUNT := 60
# CSMITH_LEVELS="0 1 2 3" runs every seed at every ARM64 level.
export CSMITH_LEVELS

.PHONY: test-csmith
test-csmith: $(foreach arch,$(ARCHES),$(call stores_toolchain,$(arch))) $(ARM64_RUNNER) \
		| $(LLVM_TOOLS) $(call packages,csmith libcsmith-dev)
	@tests/csmith/compare.sh --count $(CSMITH_COUNT)
