# `make test-arm64-kernel`: the runtime's tests on a real ARM64 kernel, in an emulated machine.

KERNEL := arm64-16k
KERNEL_TESTS := $(wildcard tests/runtime/*.sh tests/runtime/arm64/*.sh)
KERNEL_TOOLS := lfi-clang lfi-verify
KERNEL_OUT := $(BUILD)/kernel

ifneq ($(HOST_ARCH),aarch64)
.PHONY: test-arm64-kernel
test-arm64-kernel: export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_LINKER := $(CLANG)
test-arm64-kernel: export CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUSTFLAGS += \
	-Clink-arg=--target=aarch64-linux-gnu -Clink-arg=-fuse-ld=lld
test-arm64-kernel: export CC_aarch64_unknown_linux_gnu := $(CLANG)
test-arm64-kernel: arm64 | $(call packages,qemu-system-arm cpio)
	$(CARGO) build --quiet --release --target=$(CROSS_TRIPLE) $(KERNEL_TOOLS:%=--bin %)
	@install -D -t $(KERNEL_OUT)/bin $(addprefix $(call cargo_out,$(CROSS_TRIPLE))/,$(KERNEL_TOOLS))
	@tests/kernel/run.sh $(KERNEL_OUT) $(KERNEL) $(KERNEL_TESTS)
endif
