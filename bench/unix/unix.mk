# `make bench-unix`: processes, pipes, threads and signals, against Linux and gVisor.

UNIX_OUT := $(BUILD)/bench/unix
UNIX_ROUNDS := 20

unix_flags.sandboxed := -DSANDBOXED
unix_flags.baseline := -flfi-sandbox=none
unix_guests := $(UNIX_OUT)/sandboxed $(UNIX_OUT)/baseline
$(UNIX_OUT)/sandboxed: $(LFI_TOOLCHAIN)
$(UNIX_OUT)/baseline: $(BIN)/lfi-clang $(call baseline_toolchain,$(HOST_ARCH))
$(unix_guests): $(UNIX_OUT)/%: $(wildcard bench/unix/guest/*) bench/unix/unix.mk
	@mkdir -p $(@D)
	@$(BIN)/lfi-clang -O2 -Wall -Wextra -Werror $(unix_flags.$*) $(filter %.c,$^) -o $@

unix_builds := $(unix_guests) $(BIN)/lfi-run $(call packages,python3 runsc)
compare_unix = $(PYTHON) -m bench.unix --rounds $(UNIX_ROUNDS)

.PHONY: bench-unix
bench-unix: $(unix_builds)
	@$(compare_unix) $(ROWS)
