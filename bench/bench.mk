# `make bench`, and everything else that uses the real programs. docs/benchmarks.md is the manual.

COUNTER := $(BUILD)/bench/counter.so
$(COUNTER): bench/counter.c | $(LLVM_TOOLS)
	@mkdir -p $(@D)
	$(CLANG) -O2 -Wall -Wextra -Werror -shared -fPIC -fuse-ld=lld $< -o $@

include bench/configs.mk
include bench/programs.mk
include bench/wasm/wasm.mk
include bench/compile.mk
include bench/verify.mk
include bench/embedding/embedding.mk
include bench/unix/unix.mk
include examples/demo.mk
include tests/programs/programs.mk
include tests/csmith/csmith.mk

ROUNDS := 20
LINK_ORDERS := $(ROUNDS)
CLOCK := wall
WORKLOAD := bench
ifeq ($(HOST_ARCH),aarch64)
BASELINE := arm64-baseline
CONFIGS := $(LEVEL_CONFIGS)
else
BASELINE := baseline
CONFIGS := O2 stores
endif

# $(call bench_builds,CONFIGS,LINK_ORDERS[,PROGRAMS])
bench_builds = $(foreach config,$(1),$(foreach order,$(shell seq $(2)), \
	$(addprefix $(PROGRAMS_OUT)/$(config)/order-$(order)/,$(or $(3),$(PROGRAMS)))))

timed_builds := $(call bench_builds,$(BASELINE) $(CONFIGS),$(LINK_ORDERS)) $(WORKLOAD_TOOLS)
time_builds = $(PYTHON) -m bench --baseline $(BASELINE) --configs $(CONFIGS) \
	--programs $(PROGRAMS) --rounds $(ROUNDS) --link-orders $(LINK_ORDERS) --clock $(CLOCK) \
	--workload $(WORKLOAD)

counted_builds := $(call bench_builds,arm64-baseline $(LEVEL_CONFIGS),1,$(TESTED_PROGRAMS)) \
	$(WORKLOAD_TOOLS) $(ARM64_RUNNER) $(COUNTER)
count_builds = $(PYTHON) -m bench.count --levels $(LEVELS) --programs $(TESTED_PROGRAMS)

# Each target builds everything first, so that no build disturbs a timing.
.PHONY: bench bench-time bench-arm64
bench-time: $(timed_builds)
	@$(time_builds)

bench: $(timed_builds) $(counted_builds) $(embedding_builds) $(unix_builds)
	@$(time_builds)
	@echo
	@$(compare_embedding)
	@echo
	@$(compare_unix)
	@echo
	@$(count_builds)

ifeq ($(HOST_ARCH),aarch64)
bench-arm64: bench
else
bench-arm64: $(counted_builds)
	@$(count_builds)
endif
