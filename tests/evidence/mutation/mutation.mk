# `make evidence-mutation`: the verifier's tests must catch each of its mutants. See README.md.

MUTATION := $(BUILD)/evidence/mutation
CARGO_MUTANTS_VERSION := 27.1.0
CARGO_MUTANTS := $(MUTATION)/cargo-mutants-$(CARGO_MUTANTS_VERSION)/bin/cargo-mutants
MUTATE = MAKEFLAGS= $(BUILD)/venv/bin/python -B -m tests.evidence.mutation \
	$(if $(SEED),--seed=$(SEED)) $(if $(JOBS),--jobs=$(JOBS))

# It only lists mutants, so a quick build matters more than a quick program.
$(CARGO_MUTANTS): | $(RUST_TOOLS)
	CARGO_PROFILE_DEV_DEBUG=false $(CARGO) install --quiet --debug --locked \
		--root $(@D)/.. cargo-mutants@$(CARGO_MUTANTS_VERSION)

evidence-mutation: $(CARGO_MUTANTS) $(BUILD)/venv/bin/ruff | $(RUST_TOOLS) $(LLVM_TOOLS)
	@$(MUTATE) $(MUTATION)/full --cargo-mutants=$(CARGO_MUTANTS) --only='$(ONLY)' \
		--rows=$(or $(ROWS),1) $(if $(SAMPLE),--sample=$(SAMPLE)) $(if $(RESUME),--resume)

# To build cargo-mutants would take longer than this whole slice, so it draws from our own mutants.
evidence-mutation-briefly: $(BUILD)/venv/bin/ruff | $(RUST_TOOLS) $(LLVM_TOOLS)
	@$(MUTATE) $(MUTATION)/brief --sample=100
