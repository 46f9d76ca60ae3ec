re2.source := re2
re2.tools := perl python3 unicode-data
$(foreach arch,$(ARCHES),$(eval re2.$(arch).files := $(call cxx_lfi_toolchain,$(arch))))
