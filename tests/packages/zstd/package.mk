zstd.source := libzstd
zstd.needs := zlib
zstd.tools := zstd
# Its project asks for a C++ compiler, though nothing here is C++.
$(foreach arch,$(ARCHES),$(eval zstd.$(arch).files := $(call cxx_lfi_toolchain,$(arch))))
