# `make soak` and `make test-sanitizers`.

.PHONY: soak
CYCLES := 1000000
soak: all
	@ARCHES=$(HOST_ARCH) CYCLES=$(CYCLES) TIME_LIMIT=7200 CASE_LIMIT=7200 tests/run.sh tests/embedding/soak.sh
	@cat $(BUILD)/tests/$(HOST_ARCH)/embedding/soak.log

# They run on the host's architecture only, since Debian's package has no other's libraries.
SANITIZERS := address thread
# Dead stripping needs a global symbol, which liblfi would hide.
SANITIZE_address := -fsanitize=address,undefined -fno-sanitize-recover=all \
	-fno-sanitize-address-globals-dead-stripping
SANITIZE_thread := -fsanitize=thread
SANITIZER_LIBRARIES := $(call packages,libclang-rt-19-dev)
# TSan cannot defer liblfi's handlers, and deadlocks if one enters TSan while interrupting it.
$(addprefix $(BUILD)/sanitizers/thread/,host_signals.c.o $(call arch_directory,$(HOST_ARCH))/host_context.c.o): \
	EXEMPTION := -fno-sanitize=thread

sanitized_objects = $(patsubst runtime/%,$(BUILD)/sanitizers/$(1)/%.o,$(call liblfi_sources,$(HOST_ARCH)))

# $(call sanitizer_rules,SANITIZER). Hosts are built with what the file `flags` holds.
define sanitizer_rules
-include $(patsubst %.o,%.d,$(call sanitized_objects,$(1)))

$(BUILD)/sanitizers/$(1)/%.o: runtime/% runtime/runtime.mk tests/embedding/embedding.mk | $(LLVM_TOOLS)
	@mkdir -p $$(@D)
	@$(CLANG) -MMD -MP -c $$< -o $$@ $(call liblfi_cflags,$(HOST_ARCH)) -O1 -U_FORTIFY_SOURCE \
		$(SANITIZE_$(1)) $$(EXEMPTION)

$(BUILD)/sanitizers/$(1)/liblfi.a: $(call sanitized_objects,$(1)) \
		$(BUILD)/runtime/$(HOST_ARCH)/liblfi_backtrace.a runtime/exports.txt | $(SANITIZER_LIBRARIES)
	@echo '$(SANITIZE_$(1))' >$$(@D)/flags
	$$(call archive_liblfi,$$(@D)/lfi.o)
endef
$(foreach sanitizer,$(SANITIZERS),$(eval $(call sanitizer_rules,$(sanitizer))))

.PHONY: test-sanitizers test-sanitizers-briefly
test-sanitizers: SANITIZED_TESTS = $(wildcard tests/embedding/*.sh) tests/unix/embedded.sh \
	$(shell grep -l '^host ' tests/runtime/*.sh tests/runtime/$(call arch_directory,$(HOST_ARCH))/*.sh)
test-sanitizers-briefly: SANITIZED_TESTS = tests/embedding/host-functions.sh tests/embedding/threads.sh
test-sanitizers test-sanitizers-briefly: all $(SANITIZERS:%=$(BUILD)/sanitizers/%/liblfi.a)
	@for sanitizer in $(SANITIZERS); do \
		ARCHES=$(HOST_ARCH) SANITIZER=$$sanitizer tests/run.sh $(SANITIZED_TESTS); \
	done
test: test-sanitizers-briefly
