# lfi-run --trace.

LFI_RUN_SOURCES += $(wildcard runtime/lfi-run/trace/*.c)
LFI_RUN_CFLAGS += -I$(BUILD)/runtime

# The name of each call that Linux has, served or not: `[NUMBER] = "NAME",` for each architecture.
LINUX_CALLS := $(BUILD)/runtime/linux_calls.inc
$(LINUX_CALLS): runtime/lfi-run/trace/trace.mk | $(LLVM_TOOLS) $(CROSS_C_LIBRARY)
	@mkdir -p $(@D)
	@for arch in $(ARCHES); do \
		echo "#ifdef __$${arch}__"; \
		$(CLANG) --target=$$arch-linux-gnu -E -dM -include asm/unistd.h -xc /dev/null | sed -En \
			'/__NR_(syscalls|arch_specific)/d; s/^#define (__NR_(\w+)) .*/[\1] = "\2",/p'; \
		echo "#endif"; \
	done >$@

$(ARCHES:%=$(BUILD)/runtime/%/lfi-run/trace/calls.c.o) runtime-tidy: $(LINUX_CALLS)
