# `make soak` and `make test-sanitizers`.

.PHONY: soak
CYCLES := 1000000
soak: all
	@ARCHES=$(HOST_ARCH) CYCLES=$(CYCLES) TIME_LIMIT=7200 CASE_LIMIT=7200 tests/run.sh tests/embedding/soak.sh
	@cat $(BUILD)/tests/$(HOST_ARCH)/embedding/soak.log
