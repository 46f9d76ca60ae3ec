yaml-cpp.source := yaml-cpp
yaml-cpp.tools := googletest
$(foreach arch,$(ARCHES),$(eval yaml-cpp.$(arch).files := $(call cxx_lfi_toolchain,$(arch))))
