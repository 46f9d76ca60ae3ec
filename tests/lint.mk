# `make lint`: formatters and linters for all the code, with warnings as errors.

files_named = $(shell find .ci bench bind build-systems examples install rewriter runtime rust sysroot tests toolchain-wrappers \
	verifier $(patsubst %,-name '%' -print -o,$(1)) -false)
C_FILES = $(call files_named,*.c *.cpp *.h)

.PHONY: lint lint-rust lint-c lint-shell lint-python format
lint: lint-rust lint-c lint-shell lint-python

lint-rust: | $(RUST_TOOLS)
	$(CARGO) fmt --check
	$(CARGO) clippy --quiet --workspace --all-targets -- -D warnings

define newline


endef
# $(call other_c_files,ARCH): those in its own directories, and for the host the portable ones too.
OTHER_C_FILES = $(filter-out $(BIND_C_FILES) $(AUDIT_C_FILES) $(EMBEDDING_GUEST_FILES) $(WASM_C_FILES) bench/programs/% build-systems/% sysroot/% runtime/% %.cpp %.h,$(C_FILES))
files_in = $(foreach file,$(OTHER_C_FILES),$(if $(findstring /$(1)/,$(file)),$(file)))
other_c_files = $(call files_in,$(call arch_directory,$(1))) $(if $(filter $(HOST_ARCH),$(1)), \
	$(filter-out $(call files_in,x86_64) $(call files_in,arm64),$(OTHER_C_FILES)))
lint-c: runtime-tidy sysroot-tidy $(LFI_TOOLCHAIN) | $(call packages,clang-format-19 clang-tidy-19)
	clang-format-19 --dry-run --Werror $(C_FILES)
	$(foreach arch,$(ARCHES),clang-tidy-19 --quiet $(call other_c_files,$(arch)) -- \
		--target=$(arch)-linux-gnu -I runtime/include -I verifier/include -I toolchain-wrappers/include$(newline))

# cxx.mk checks tests/cxx. The other C++ guests are portable, or for ARM64.
.PHONY: guest-cxx-tidy
lint-c: guest-cxx-tidy
guest-cxx-tidy: $(call target_files,aarch64)/full/.built-cxx | $(call packages,clang-tidy-19)
	clang-tidy-19 --quiet $(filter-out bench/programs/% sysroot/% tests/cxx/%,$(filter %.cpp,$(C_FILES))) -- \
		-std=c++20 -stdlib=libc++ --target=aarch64-linux-musl --sysroot=$(<D) -I toolchain-wrappers/include

lint-shell: | $(call packages,shellcheck)
	shellcheck --external-sources $(call files_named,*.sh run lfi-clang)

lint-python: $(VENV)/ruff
	$(VENV)/ruff format --check --quiet
	$(VENV)/ruff check --quiet
	$(VENV)/mypy

format: $(VENV)/ruff | $(RUST_TOOLS) $(call packages,clang-format-19)
	$(CARGO) fmt
	clang-format-19 -i $(C_FILES)
	$(VENV)/ruff format --quiet
