# `make bench-arm64` and `make bench-arm64-loops`. docs/benchmarks-arm64.md is the manual.

COUNTER := $(BUILD)/bench/counter.so
$(COUNTER): bench/arm64/counter.c | $(LLVM_TOOLS)
	@mkdir -p $(@D)
	$(CLANG) -O2 -Wall -Wextra -Werror -shared -fPIC -fuse-ld=lld $< -o $@
COUNTING_TOOLS = $(WORKLOAD_TOOLS) $(ARM64_RUNNER) $(COUNTER)

COUNTED := level-3 stores
counted_configs := $(addprefix arm64-,baseline $(COUNTED))
counted_builds := $(call bench_builds,$(counted_configs),1,$(PROGRAMS)) $(COUNTING_TOOLS)
count_builds = $(PYTHON) -m bench.arm64.count --configs $(counted_configs) --programs $(PROGRAMS)

.PHONY: bench-arm64 bench-arm64-loops
ifeq ($(HOST_ARCH),aarch64)
bench-arm64: bench
else
bench-arm64: $(counted_builds)
	@$(count_builds)
endif

bench-arm64-loops: $(call bench_builds,arm64-level-3,1,$(PROGRAMS)) $(BIN)/lfi-rewrite $(COUNTING_TOOLS)
	@$(PYTHON) -m bench.arm64.paths --programs $(PROGRAMS)

.PHONY: test-bench-arm64
test-programs: test-bench-arm64
test-bench-arm64: $(BIN)/lfi-rewrite | $(LLVM_TOOLS) $(call packages,python3)
	@$(PYTHON) -m unittest --quiet tests.programs.test_bench_arm64
