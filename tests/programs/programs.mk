# `make test-programs`: real programs verify, and behave in a sandbox as they do natively.

TEST_CONFIGS := O0 O2 O3-native $(LEVEL_CONFIGS)
program_tests := $(TESTED_PROGRAMS:%=test-program-%)
# These are also built stores-only.
STORES_CONFIGS := stores arm64-stores
STORES_PROGRAMS := $(if $(filter file,$(origin PROGRAMS)),lua zstd,$(PROGRAMS))
stores_tests := $(STORES_PROGRAMS:%=test-program-%)
$(stores_tests): TEST_CONFIGS += $(STORES_CONFIGS)
$(stores_tests): test-program-%: $(foreach config,$(STORES_CONFIGS),$(PROGRAMS_OUT)/$(config)/%)

.PHONY: test-programs $(program_tests) test-program-uses test-bench
test-programs: $(program_tests) test-program-uses test-bench

$(program_tests): test-program-%: $(foreach config,native $(TEST_CONFIGS),$(PROGRAMS_OUT)/$(config)/%) \
		$(BIN)/lfi-verify $(WORKLOAD_TOOLS) $(ARM64_RUNNER)
	@$(PYTHON) -m tests.programs.same_output $* $(TEST_CONFIGS)

# The scripts here use these builds, so a plain run of tests/*/*.sh must leave them out.
test-program-uses: $(addprefix $(PROGRAMS_OUT)/O2/,lua sqlite) $(PROGRAMS_OUT)/native/sqlite \
		$(PROGRAMS_OUT)/arm64-level-3/lua $(PROGRAMS_OUT)/arm64-level-3/sqlite \
		$(call baseline_toolchain,aarch64) $(WORKLOAD_TOOLS) $(ARM64_RUNNER) $(COUNTER)
	@tests/run.sh tests/programs/*.sh tests/programs/arm64/*.sh

test-bench: | $(call packages,python3)
	@$(PYTHON) -m unittest --quiet tests.programs.test_bench tests.programs.test_report
