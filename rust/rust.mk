# The crate `lfi`, and the example that uses it. docs/rust.md is the manual.

# What a rule must depend on to compile, or even to check, a crate that uses `lfi`.
LFI_CRATE := $(BUILD)/lib/liblfi.a $(BUILD)/lib/pkgconfig/lfi.pc $(BUILD)/include/lfi.h

lint-rust: $(LFI_CRATE)
# The tests compile their own guests.
test-rust: $(LFI_CRATE) $(LFI_TOOLCHAIN)

ifdef CROSS_FILES
CROSS_LINK_FLAGS := --target=aarch64-linux-gnu -fuse-ld=lld -Wl,-rpath,/usr/aarch64-linux-gnu/lib \
	-Wl,--dynamic-linker=/usr/aarch64-linux-gnu/lib/ld-linux-aarch64.so.1

.PHONY: test-rust-arm64
test-rust-arm64: $(LFI_CRATE) $(CROSS_FILES)/liblfi.a $(call lfi_toolchain,aarch64) $(QEMU)
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUNNER='$(abspath $(QEMU)) -L /' \
	CARGO_TARGET_AARCH64_UNKNOWN_LINUX_GNU_RUSTFLAGS+=' -Clinker=$(CLANG) $(CROSS_LINK_FLAGS:%=-Clink-arg=%)' \
		$(CARGO) test --quiet --package lfi --tests --target=$(CROSS_TRIPLE)
endif

include examples/http/http.mk
