PROOF_LENGTH := 3
prove = PYTHONPYCACHEPREFIX=$(BUILD)/pycache $(VENV)/python -m tests.evidence.proof

evidence-proof evidence-proof-briefly: $(BIN)/lfi-verify $(VENV)/ruff | $(LLVM_TOOLS)
evidence-proof:
	@$(prove) --length $(PROOF_LENGTH)
evidence-proof-briefly:
	@$(prove) --length 2 --sample 150 --seed $(or $(SEED),1)
