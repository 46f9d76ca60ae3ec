# `make bench-embedding`: liblfi against Wasmtime.

EMBEDDING_OUT := $(BUILD)/bench/embedding
EMBEDDING_ROUNDS := 30
ROWS :=
embedding_cargo = $(CARGO) $(1) --manifest-path bench/embedding/Cargo.toml
# Wasmtime needs a newer Rust than the rest does. Where `rustc` is too old for both, Debian's serves.
RUST_LACKS_WASMTIME := $(shell rustc -V 2>/dev/null | awk -F. '$$2 >= 88 && $$2 < 95 { print "yes" }')

# Guests -------------------------------------------------------------------------------------------

# A guest's sources are in bench/embedding/guests, or are Lua's.
EMBEDDING_GUESTS := tiny calls calls-printf pages-1 pages-32 heap lua
embedding_sources = $(patsubst %,bench/embedding/guests/%.c,$(1))
guest_sources.calls-printf := $(call embedding_sources,calls printf)
guest_sources.pages-1 := $(call embedding_sources,pages)
guest_sources.pages-32 := $(guest_sources.pages-1)
guest_sources.lua := $(call embedding_sources,lua) $(addprefix $(lua.root)/, \
	$(filter-out lua.c linit.c liolib.c loslib.c loadlib.c ldblib.c,$(lua.sources)))
guest_sources = $(or $(guest_sources.$(1)),$(call embedding_sources,$(1)))
guest_flags.pages-1 := -DSIZE=1
guest_flags.pages-32 := -DSIZE=32
guest_flags.lua := -isystem $(lua.root) -I$(GENERATED)/lua $(lua.seeds) -Wno-c23-extensions
compile_guest = -O3 -flto -fvisibility=hidden $(guest_flags.$*) $(call guest_sources,$*) -lm -o $@

# The smaller its memory, the sooner Wasmtime resets it: hence the small stack. The start file would
# give every guest a table, which each instance would have to allocate.
WASM_CLANG := $(CLANG) --target=wasm32-wasi -nostartfiles -msimd128 -mnontrapping-fptoint \
	-isystem bench/embedding/guests/wasm -D_WASI_EMULATED_SIGNAL \
	-Wl,--no-entry,--export=__wasm_call_ctors,--export-dynamic,--import-undefined,--strip-debug \
	-Wl,--stack-first,-z,stack-size=16384

embedding_guests = $(EMBEDDING_GUESTS:%=$(EMBEDDING_OUT)/%.$(1))
$(foreach guest,$(EMBEDDING_GUESTS),$(eval $(EMBEDDING_OUT)/$(guest).lfi $(EMBEDDING_OUT)/$(guest).wasm: \
	$(filter bench/%,$(call guest_sources,$(guest))) bench/embedding/guests/guest.h \
	bench/embedding/embedding.mk))
$(EMBEDDING_OUT)/lua.lfi $(EMBEDDING_OUT)/lua.wasm: bench/embedding/guests/handler.lua \
	$(SOURCES)/$(lua.package)/.fetched $(lua.generated)

$(call embedding_guests,lfi): $(EMBEDDING_OUT)/%.lfi: $(LFI_TOOLCHAIN)
	@mkdir -p $(@D)
	@$(BIN)/lfi-clang -flfi-library $(compile_guest)

$(call embedding_guests,wasm): $(EMBEDDING_OUT)/%.wasm: \
		| $(LLVM_TOOLS) $(call packages,wasi-libc libclang-rt-19-dev-wasm32)
	@mkdir -p $(@D)
	@$(WASM_CLANG) $(compile_guest)

PRECOMPILE := $(BUILD)/cargo/compiler/precompile
$(PRECOMPILE): $(call rust_sources,bench/embedding/precompile) bench/embedding/Cargo.lock | $(RUST_TOOLS)
	$(call embedding_cargo,build) --quiet --profile=compiler --package precompile --features cranelift
	@touch $@

$(call embedding_guests,cwasm): %.cwasm: %.wasm $(PRECOMPILE)
	@$(PRECOMPILE) $< $@

$(EMBEDDING_OUT)/calls.epochs.cwasm: $(EMBEDDING_OUT)/calls.wasm $(PRECOMPILE)
	@$(PRECOMPILE) $< $@ --epochs

# The harness --------------------------------------------------------------------------------------

$(EMBEDDING_OUT)/harness: $(LFI_CRATE) $(call rust_sources,rust bench/embedding/src) \
		$(addprefix bench/embedding/,Cargo.toml Cargo.lock build.rs) | $(RUST_TOOLS)
	$(call embedding_cargo,build) --quiet --release
	@install -D $(BUILD)/cargo/release/lfi-bench-embedding $@

embedding_builds := $(EMBEDDING_OUT)/harness $(EMBEDDING_OUT)/calls.epochs.cwasm \
	$(call embedding_guests,lfi) $(call embedding_guests,cwasm)
compare_embedding = $(PYTHON) -m bench.embedding --rounds $(EMBEDDING_ROUNDS) --clock $(CLOCK) $(ROWS)
lint_embedding = $(call embedding_cargo,clippy) --quiet --workspace -- -D warnings
ifdef RUST_LACKS_WASMTIME
embedding_builds :=
compare_embedding = echo "Skipped the comparison with Wasmtime, which needs Rust 1.95."
lint_embedding = $(compare_embedding)
endif

.PHONY: bench-embedding lint-embedding tidy-embedding format-embedding
bench-embedding: $(embedding_builds) | $(call packages,python3)
	@$(compare_embedding)

lint-rust: lint-embedding
lint-embedding: $(LFI_CRATE) | $(RUST_TOOLS)
	$(call embedding_cargo,fmt) --check --package lfi-bench-embedding --package precompile
	$(lint_embedding)

format: format-embedding
format-embedding: | $(RUST_TOOLS)
	$(call embedding_cargo,fmt) --package lfi-bench-embedding --package precompile

EMBEDDING_GUEST_FILES := $(wildcard bench/embedding/guests/*.c)
lint-c: tidy-embedding
tidy-embedding: $(SOURCES)/$(lua.package)/.fetched $(lua.generated) | $(call packages,clang-tidy-19)
	clang-tidy-19 --quiet $(EMBEDDING_GUEST_FILES) -- -I toolchain-wrappers/include \
		$(guest_flags.lua) $(guest_flags.pages-1)
