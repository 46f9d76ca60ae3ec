# Builds each program of bench/programs, in each configuration, as build/programs/CONFIG/NAME.

# A configuration is a compiler command. One more line here, or on make's command line, adds one.
CONFIG.O0 := $(BIN)/lfi-clang -O0
CONFIG.O2 := $(BIN)/lfi-clang -O2
CONFIG.O3-native := $(BIN)/lfi-clang -O3 -march=native
CONFIG.stores := $(BIN)/lfi-clang -O2 -flfi-sandbox=stores
CONFIG.baseline := $(BIN)/lfi-clang -O2 -flfi-sandbox=none
CONFIG.native := $(CLANG) -O0 -fuse-ld=lld

ARM64_CLANG := $(BIN)/lfi-clang --target=aarch64-linux-musl
ARM64_FLAGS := -O2
CONFIG.arm64-stores := $(ARM64_CLANG) $(ARM64_FLAGS) -flfi-sandbox=stores
# lfi-clang gives guarded code this option. It helps any code, so the baseline gets it too.
CONFIG.arm64-baseline := $(ARM64_CLANG) $(ARM64_FLAGS) -flfi-sandbox=none \
	-mllvm -lsr-drop-solution -Wno-unused-command-line-argument
$(foreach level,0 1 2 3, \
	$(eval CONFIG.arm64-level-$(level) := $(ARM64_CLANG) -flfi-level=$(level)))
LEVELS := 0 1 2 3
LEVEL_CONFIGS := $(LEVELS:%=arm64-level-%)
# For the benchmark, the libraries too are at the program's level. The usual ones are at 3.
$(foreach level,0 1 2, \
	$(eval BENCH_SYSROOT.arm64-level-$(level) := $(call target_files,aarch64)/level-$(level)) \
	$(eval $(call guarded_sysroot_rule,aarch64,level-$(level),$(level), \
		$(call target_files,aarch64)/full/.built)))

PROGRAMS_OUT := $(BUILD)/programs
# The headers and sources that a project's own build system would have made.
GENERATED := $(PROGRAMS_OUT)/generated
INPUTS := $(PROGRAMS_OUT)/inputs

# $(call define_macros,NAME[=VALUE]...) prints the lines of a header. The default value is 1.
define_macros = printf '\#define %s\n' $(1) | sed 's/=/ /;t;s/$$/ 1/'

# bench/programs/NAME/build.mk sets the first three, and the others if it needs them:
#   NAME.package          the Debian source package
#   NAME.root             the directory that holds the sources
#   NAME.sources          the files to compile, relative to the root
#   NAME.driver           one more, in bench/programs/NAME, for a library that has no tool
#   NAME.language         c++, unless it is C
#   NAME.flags            compiler flags
#   NAME.flags.FILE       more flags for one of the files
#   NAME.sources.FEATURE  more files where the configuration has that feature
#   NAME.flags.FEATURE    more flags there
#   NAME.seeds            flags that fix its random seeds where instructions are counted
#   NAME.generated        files to make before compiling
all_programs := $(patsubst bench/programs/%/build.mk,%,$(wildcard bench/programs/*/build.mk))
all_configs := $(patsubst CONFIG.%,%,$(filter CONFIG.%,$(.VARIABLES)))
include $(all_programs:%=bench/programs/%/build.mk)
PROGRAMS := $(sort $(filter-out hello,$(all_programs)))
# What the tests build, and the benchmarks that need many builds of each, unless PROGRAMS is given.
TESTED_PROGRAMS := $(if $(filter file,$(origin PROGRAMS)), \
	brotli bzip2 duktape expat lua lz4 pcre2 sqlite zlib zstd,$(PROGRAMS))

# The arguments of these functions are CONFIG and NAME.
arch_of = $(if $(filter --target=aarch64% --target=arm64%,$(CONFIG.$(1))),aarch64,$(HOST_ARCH))
# The features are the architecture and `threads`, unless FEATURES.CONFIG lists others.
features_of = $(or $(FEATURES.$(1)),$(call arch_of,$(1)) threads)
with_features = $($(2)) $(foreach feature,$(call features_of,$(1)),$($(2).$(feature)))
sources_of = $(call with_features,$(1),$(2).sources) $($(2).driver)
flags_of = $(call with_features,$(1),$(2).flags) $(if $(filter arm64-%,$(1)),$($(2).seeds))
objects_of = $(patsubst %,$(PROGRAMS_OUT)/$(1)/objects/$(2)/%.o,$(call sources_of,$(1),$(2)))

is_cxx = $(filter c++,$($(1).language))
cxx_command = $(patsubst %clang,%clang++,$(patsubst clang-%,clang++-%,$(patsubst gcc,g++,$(1))))
command_of = $(if $(call is_cxx,$(2)),$(call cxx_command,$(CONFIG.$(1))),$(CONFIG.$(1)))
sandbox_of = $(patsubst -flfi-sandbox=%,%,$(filter -flfi-sandbox=%,$(CONFIG.$(1))))
toolchain_of = $(if $(call is_cxx,$(2)),cxx_)$(or $(patsubst none,baseline,$(filter-out full, \
	$(call sandbox_of,$(1)))),lfi)_toolchain
linker_of = $(if $(filter %lfi-clang %lfi-gcc,$(CONFIG.$(1))), \
	$(call $(call toolchain_of,$(1),$(2)),$(call arch_of,$(1))))
# A new verifier or linker script calls for linking again, but not for compiling.
compiler_of = $(filter-out %/lfi-verify %.ld,$(call linker_of,$(1),$(2)))

# Records a configuration's command, so that changing it rebuilds that configuration alone. The phony
# prerequisite is there only after a change: under .SECONDARY, it can make the objects seem stale.
.PHONY: config-changed
$(PROGRAMS_OUT)/%/command:
	@mkdir -p $(@D)
	@echo '$(CONFIG.$*)' >$@
has_changed = $(subst =$(strip $(CONFIG.$(1))),,=$(strip $(file <$(PROGRAMS_OUT)/$(1)/command)))

# $(call compile_rule,CONFIG,NAME,SUFFIX,PREREQUISITES). A section for each function lets the
# linker shuffle them.
define compile_rule
$(PROGRAMS_OUT)/$(1)/command: $(if $(call has_changed,$(1)),config-changed)
$(patsubst %.o,%.$(3),$(call objects_of,$(1),$(2))): $(PROGRAMS_OUT)/$(1)/objects/$(2)/%.$(3): \
		$($(2).package:%=$(SOURCES)/%/.fetched) $($(2).generated) \
		$(addprefix bench/programs/$(2)/,build.mk $($(2).driver)) $(PROGRAMS_OUT)/$(1)/command $(4)
	@mkdir -p $$(@D)
	@$$(call command_of,$(1),$(2)) -w -ffunction-sections $$(call flags_of,$(1),$(2)) \
		$$(filter-out $(IGNORED_FLAGS.$(1)),$$($(2).flags.$$*)) $(if $(filter s,$(3)),-S,-c) -o $$@ \
		$$(if $$(filter $($(2).driver),$$*),bench/programs/$(2),$($(2).root))/$$*
endef

# The ARM64 levels differ only from the assembler on, so they share the output of one compilation.
CONFIG.arm64-assembly := $(ARM64_CLANG) $(ARM64_FLAGS)
$(foreach program,$(all_programs),$(eval $(call compile_rule,arm64-assembly,$(program),s, \
	$(call clang_flags,aarch64) $(MUSL)/.fetched | \
	$(addsuffix $(if $(call is_cxx,$(program)),-cxx),$(call sysroots,aarch64,full)))))

# $(call program_rules,CONFIG,NAME)
define program_rules
ifeq ($(filter arm64-level-%,$(1)),)
$(call compile_rule,$(1),$(2),o,$(call compiler_of,$(1),$(2)) | $(LLVM_TOOLS))
else
$(call objects_of,$(1),$(2)): $(PROGRAMS_OUT)/$(1)/%.o: $(PROGRAMS_OUT)/arm64-assembly/%.s \
		$(BIN)/lfi-clang
	@mkdir -p $$(@D)
	@$$(CONFIG.$(1)) -c $$< -o $$@
endif

$(PROGRAMS_OUT)/$(1)/$(2): $(call objects_of,$(1),$(2)) $(call linker_of,$(1),$(2))
	@$$(call command_of,$(1),$(2)) $$(filter %.o,$$^) -lm -o $$@
	@echo "Built $$@"

$(PROGRAMS_OUT)/$(1)/order-%/$(2): $(call objects_of,$(1),$(2)) $(call linker_of,$(1),$(2)) \
		$(BENCH_SYSROOT.$(1):%=%/.built)
	@mkdir -p $$(@D)
	@$$(call command_of,$(1),$(2)) '-Wl,--shuffle-sections=.text*=$$*' $$(filter %.o,$$^) -lm -o $$@ \
		$(foreach sysroot,$(BENCH_SYSROOT.$(1)),--sysroot=$(sysroot) -resource-dir=$(sysroot)/clang)
endef
$(foreach config,$(all_configs),$(foreach program,$(all_programs), \
	$(eval $(call program_rules,$(config),$(program)))))

# `make programs-CONFIG` builds $(PROGRAMS) in one configuration.
.PHONY: $(all_configs:%=programs-%)
$(all_configs:%=programs-%): programs-%: $(addprefix $(PROGRAMS_OUT)/%/,$(PROGRAMS))

$(INPUTS)/.made: bench/make-inputs.sh bench/programs/synthesise.py \
		$(SOURCES)/sqlite3/.fetched $(SOURCES)/expat/.fetched | $(call packages,python3)
	$< $(SOURCES) $(@D)
	@touch $@

# What running any workload needs.
WORKLOAD_TOOLS := $(INPUTS)/.made $(BIN)/lfi-run
PYTHON := PYTHONPYCACHEPREFIX=$(BUILD)/pycache python3

# `make lint` only formats the drivers, since checking one needs its library's source.
driven_programs := $(foreach program,$(all_programs),$(if $($(program).driver),$(program)))
.PHONY: tidy-programs
tidy-programs: $(foreach program,$(driven_programs),$(SOURCES)/$($(program).package)/.fetched \
		$($(program).generated)) | $(call packages,clang-tidy-19)
	$(foreach program,$(driven_programs),clang-tidy-19 --quiet \
		bench/programs/$(program)/$($(program).driver) -- $($(program).flags)$(newline))
