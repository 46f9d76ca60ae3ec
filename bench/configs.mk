# The configurations that only the timings use. bench/programs.mk says what a configuration is.

# What a user gives up: the system's compiler with its defaults, so a PIE that loads glibc. LLD
# links it for the sake of the link orders.
CONFIG.glibc := $(CLANG) -O2 -fuse-ld=lld

CONFIG.gcc-baseline := $(BIN)/lfi-gcc -O2 -flfi-sandbox=none
CONFIG.gcc := $(BIN)/lfi-gcc -O2
CONFIG.gcc-stores := $(BIN)/lfi-gcc -O2 -flfi-sandbox=stores
# BASELINE.CONFIG replaces the default baseline, so that a change of compiler is not put down to guards.
BASELINE.gcc := gcc-baseline
BASELINE.gcc-stores := gcc-baseline

cxx_programs = $(foreach program,$(all_programs),$(if $(call is_cxx,$(program)),$(program)))
UNSUPPORTED.gcc-baseline = $(cxx_programs)
UNSUPPORTED.gcc = $(cxx_programs)
UNSUPPORTED.gcc-stores = $(cxx_programs)
