# `make demo` and `make test` work from a fresh Debian machine. docs/development.md lists the rest.

MAKEFLAGS += --no-builtin-rules --no-print-directory
ifeq ($(MAKELEVEL),0)
MAKEFLAGS += --jobs=$(shell nproc)
endif
SHELL := /bin/bash
.SHELLFLAGS := -euo pipefail -c
.DELETE_ON_ERROR:
.SECONDARY:

BUILD := build
BIN := $(BUILD)/bin
SOURCES := $(BUILD)/src
CLANG := clang-19
# Cargo would warn that it cannot join make's job server.
CARGO := MAKEFLAGS= cargo
HOST_ARCH := $(shell uname -m)
# The targets that this host can build and run.
ARCHES := $(if $(filter x86_64,$(HOST_ARCH)),x86_64) aarch64
# $(call arch_directory,ARCH) names the directories that hold an architecture's source.
arch_directory = $(subst aarch64,arm64,$(1))

# `all` builds for the host's architecture, and `arm64` all that ARM64 programs need.
.PHONY: all arm64 clean
all:

# Host packages ------------------------------------------------------------------------------------

# `| $(call packages,NAME...)` as a prerequisite installs Debian packages.
empty :=
comma := ,
packages = $(BUILD)/packages/$(subst $(empty) $(empty),$(comma),$(strip $(1)))
$(BUILD)/packages/%:
	@sysroot/install-host-packages.sh $(subst $(comma), ,$*)
	@mkdir -p $(@D) && touch $@

LLVM_TOOLS := $(call packages,clang-19 lld-19 llvm-19 libc6-dev linux-libc-dev)
# Debian's Rust serves unless the machine has one that is new enough.
RUST_IS_RECENT := $(shell rustc -V 2>/dev/null | awk -F. '$$2 >= 88 { print "yes" }')
RUST_TOOLS := $(call packages,gcc libc6-dev ca-certificates \
	$(if $(RUST_IS_RECENT),,cargo-web rustfmt-web rust-web-clippy))

# $(SOURCES)/PACKAGE/.fetched unpacks a Debian source package.
$(SOURCES)/%/.fetched: | $(call packages,dpkg-dev xz-utils bzip2)
	sysroot/fetch-source.sh $* $(@D) $(SOURCE_MEMBERS)
	@touch $@

# Rust ---------------------------------------------------------------------------------------------

rust_sources = Cargo.toml $(shell find $(1) -type f -not -path '*/tests/*' -not -name '*.mk')
# $(call cargo_product,CRATE,FILE[,TRIPLE[,COMMAND]]) builds a crate, then copies its product only
# if it changed, so that nothing rebuilds needlessly.
cargo_out = $(BUILD)/cargo$(addprefix /,$(1))/release
define cargo_product
	$(CARGO) $(or $(4),build) --quiet --release --package $(1) $(addprefix --target=,$(3))
	@mkdir -p $(@D)
	@product=$(call cargo_out,$(3))/$(2); cmp -s $$product $@ || { cp $$product $@.new && mv $@.new $@; }
endef

$(BIN)/lfi-rewrite: $(call rust_sources,rewriter) | $(RUST_TOOLS)
	$(call cargo_product,lfi-rewriter,lfi-rewrite)

# --explain quotes these pages.
$(BIN)/lfi-verify: $(call rust_sources,verifier runtime/demangle) $(wildcard docs/rules*.md) | $(RUST_TOOLS)
	$(call cargo_product,lfi-verifier,lfi-verify)

all: $(BIN)/lfi-rewrite $(BIN)/lfi-verify

# The parts ----------------------------------------------------------------------------------------

include runtime/cross/cross.mk # defines ARM64_RUNNER and QEMU
include toolchain-wrappers/wrappers.mk # defines LFI_TOOLCHAIN and BASELINE_TOOLCHAIN
include sysroot/sysroot.mk
include runtime/runtime.mk
include build-systems/build-systems.mk # defines build_system_files
include bind/bind.mk # defines LFI_BIND
include rust/rust.mk # defines LFI_CRATE
include bench/bench.mk
include examples/png/png.mk
include install/install.mk
include tests/tests.mk

clean:
	rm -rf $(BUILD)
