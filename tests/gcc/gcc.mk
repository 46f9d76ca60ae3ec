# Only lfi-gcc needs these, so only its tests install them.
test-scripts test-csmith: | $(call packages,gcc $(if $(filter x86_64,$(HOST_ARCH)),gcc-aarch64-linux-gnu))
