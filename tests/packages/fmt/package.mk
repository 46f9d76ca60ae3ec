fmt.source := fmtlib
fmt.tools := googletest
$(foreach arch,$(ARCHES),$(eval fmt.$(arch).files := $(call cxx_lfi_toolchain,$(arch))))
