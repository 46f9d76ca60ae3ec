# The crate `lfi`, and the example that uses it. docs/rust.md is the manual.

# What a rule must depend on to compile, or even to check, a crate that uses `lfi`.
LFI_CRATE := $(BUILD)/lib/liblfi.a $(BUILD)/lib/pkgconfig/lfi.pc $(BUILD)/include/lfi.h

lint-rust: $(LFI_CRATE)
# The tests compile their own guests.
test-rust: $(LFI_CRATE) $(LFI_TOOLCHAIN)
