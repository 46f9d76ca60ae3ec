# `make bench`, and everything else that uses the real programs. docs/benchmarks.md is the manual.

# $(call bench_builds,CONFIGS,LINK_ORDERS,PROGRAMS)
bench_builds = $(foreach config,$(1),$(foreach order,$(shell seq $(2)), \
	$(addprefix $(PROGRAMS_OUT)/$(config)/order-$(order)/, \
		$(filter-out $(UNSUPPORTED.$(config)),$(3)))))

include bench/configs.mk
include bench/programs.mk
include bench/wasm/wasm.mk
include bench/arm64/arm64.mk
include bench/compile.mk
include bench/verify.mk
include bench/embedding/embedding.mk
include bench/unix/unix.mk
include examples/demo.mk
include tests/programs/programs.mk
include tests/csmith/csmith.mk

ROUNDS := 6
LINK_ORDERS := $(ROUNDS)
CLOCK := wall
TOGETHER := large bench
WORKLOAD := large test threaded start-up hello
TIMINGS := $(BUILD)/bench/timings
CHART := docs/overhead.svg
ifeq ($(HOST_ARCH),aarch64)
BASELINE := arm64-baseline
CONFIGS := $(LEVEL_CONFIGS)
else
BASELINE := baseline
CONFIGS := O2 stores glibc gcc gcc-stores $(WASM_CONFIGS)
endif

# A BASELINE on the command line is that of every configuration.
baseline_of = $(or $(if $(filter file,$(origin BASELINE)),$(BASELINE.$(1))),$(BASELINE))
timed_configs := $(sort $(BASELINE) $(foreach config,$(CONFIGS),$(config) $(call baseline_of,$(config))))
timed_programs := $(if $(filter-out hello,$(WORKLOAD)),$(PROGRAMS)) $(filter hello,$(WORKLOAD))
timed_builds := $(call bench_builds,$(timed_configs),$(LINK_ORDERS),$(timed_programs)) $(WORKLOAD_TOOLS)
timings_options = --workloads $(WORKLOAD) --timings $(TIMINGS)
time_builds = $(PYTHON) -m bench --baseline $(BASELINE) --programs $(PROGRAMS) \
	--configs $(foreach config,$(CONFIGS),$(config):$(call baseline_of,$(config))) \
	--unsupported $(foreach config,$(timed_configs),$(UNSUPPORTED.$(config):%=$(config)/%)) \
	--threadless $(foreach config,$(timed_configs), \
		$(if $(filter threads,$(call features_of,$(config))),,$(config))) \
	--rounds $(ROUNDS) --link-orders $(LINK_ORDERS) --clock $(CLOCK) --together $(TOGETHER) \
	$(timings_options)

# Each target builds everything first, so that no build disturbs a timing.
.PHONY: bench bench-builds bench-time bench-report bench-chart
bench-builds: $(timed_builds)
bench-time: $(timed_builds)
	@$(time_builds)

# These two time nothing: they read what bench-time saved.
bench-report: | $(call packages,python3)
	@$(PYTHON) -m bench.summary $(timings_options)
bench-chart: | $(call packages,python3)
	@$(PYTHON) -m bench.summary $(timings_options) --chart $(CHART)

bench: $(timed_builds) $(counted_builds) $(embedding_builds) $(unix_builds)
	@$(time_builds)
	@echo
	@$(compare_embedding)
	@echo
	@$(compare_unix)
	@echo
	@$(count_builds)
