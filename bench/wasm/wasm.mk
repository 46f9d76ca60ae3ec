# The configurations `wasmtime` and `wasm2c`. docs/benchmarks-wasm.md explains their settings.

WASM_CONFIGS := wasmtime wasm2c
WASM_OUT := $(BUILD)/bench/wasm

# Tools --------------------------------------------------------------------------------------------

WASM_TOOLS := $(WASM_OUT)/tools
WASMTIME_VERSION := 51.0.0

# Debian's wasm2c has no Segue, and its Binaryen cannot write exceptions as Wasmtime needs them.
$(WASM_TOOLS)/.installed:
	@command -v micromamba >/dev/null || { echo "The configurations $(WASM_CONFIGS) need" \
		"micromamba. Install it, or leave them out of CONFIGS." >&2; exit 1; }
	micromamba create --quiet --yes --root-prefix $(abspath $(WASM_OUT))/mamba \
		--prefix $(abspath $(@D)) --override-channels --channel conda-forge \
		wabt=1.0.40 binaryen=121 simde=0.8.2 >/dev/null
	@touch $@

# Wasmtime's own build of its library is in its Python package, and the headers are in a crate.
WASMTIME := $(WASM_OUT)/libwasmtime
$(WASMTIME)/.installed: | $(call packages,python3-venv ca-certificates) $(RUST_TOOLS)
	@rm -rf $(@D) && python3 -m venv $(@D)/venv
	$(@D)/venv/bin/pip install --quiet --no-deps --target $(@D) wasmtime==$(WASMTIME_VERSION)
	@ln -sr $(@D)/wasmtime/linux-*/_libwasmtime.so $(@D)/libwasmtime.so
	$(CARGO) info --quiet wasmtime-c-api-impl@$(WASMTIME_VERSION) >/dev/null
	@cp -r $${CARGO_HOME:-~/.cargo}/registry/src/*/wasmtime-c-api-impl-$(WASMTIME_VERSION)/include $(@D)
	@sed 's/#cmakedefine/#define/' $(@D)/include/wasmtime/conf.h.in >$(@D)/include/wasmtime/conf.h
	@touch $@

# The guest's libraries ----------------------------------------------------------------------------

WASM_SYSROOT := $(WASM_OUT)/sysroot
WASI_LIBC := $(LLVM_TOOLS) $(call packages,wasi-libc libclang-rt-19-dev-wasm32)
# Debian's Clang would also search the host's own headers.
WASM32_CLANG := $(CLANG) --target=wasm32-wasi -nostdlibinc -idirafter /usr/include/wasm32-wasi -O2 \
	-msimd128 -mnontrapping-fptoint -mbulk-memory
WASM_EMULATED := signal process-clocks getpid mman
WASM_SETJMP := -mexception-handling -mllvm -wasm-enable-sjlj

# The baseline's allocator and faster functions. Those of sysroot/quick wrap wasi-libc's own.
wasm_library := $(patsubst %,$(WASM_SYSROOT)/%.o,allocator sort \
	$(basename $(wildcard sysroot/string/*.c sysroot/quick/*.c)))
WASM_WRAPPED := fmod qsort strcspn strspn strstr strtod
$(WASM_SYSROOT)/allocator.o: sysroot/allocator.c $(MIMALLOC)/.fetched
$(WASM_SYSROOT)/allocator.o: wasm_flags := -DNDEBUG -fno-builtin-malloc \
	-isystem $(MIMALLOC)/include -isystem $(MIMALLOC)/src
$(WASM_SYSROOT)/setjmp.o: wasm_flags := $(WASM_SETJMP) -I bench/wasm/guest/include

$(WASM_SYSROOT)/%.o: bench/wasm/guest/%.c | $(WASI_LIBC)
	@mkdir -p $(@D)
	@$(WASM32_CLANG) -Wall -Wextra -Werror $(wasm_flags) -c $< -o $@

$(WASM_SYSROOT)/sysroot/%.o: sysroot/%.c sysroot/string/vectors.h bench/wasm/guest/processor.h \
		| $(WASI_LIBC)
	@mkdir -p $(@D)
	@$(WASM32_CLANG) -Wall -Wextra -Werror -ffreestanding -D_GNU_SOURCE -I sysroot/string \
		-I bench/wasm/guest -c $< -o $@ \
		$(foreach name,$(WASM_WRAPPED),-D$(name)=__wrap_$(name) -D__general_$(name)=__real_$(name))

# Debian's libc++ for WebAssembly has no exceptions, so this is the baseline's, less what needs
# threads or more of POSIX.
WASM_CXX_HEADERS := -nostdinc++ -isystem $(abspath $(WASM_SYSROOT))/usr/include/c++/v1 \
	-D_LIBCPP_HAS_NO_THREADS
WASM_LIBCXX := $(WASM_SYSROOT)/usr/lib/libc++.a
$(WASM_LIBCXX): $(wildcard sysroot/cxx/*) $(LLVM)/.fetched | $(WASI_LIBC)
	@rm -rf $(WASM_SYSROOT)/{usr,objects} && mkdir -p $(@D) $(WASM_SYSROOT)/objects
	@$(MAKE) --silent -C $(WASM_SYSROOT)/objects -f $(abspath sysroot/cxx/libraries.mk) $(abspath $@) \
		CC='$(WASM32_CLANG) -fwasm-exceptions -D_LIBCPP_HAS_NO_THREADS -D_LIBCXXABI_HAS_NO_THREADS \
		-I $(abspath $(LLVM))/libunwind/include' \
		UNUSED='$(patsubst %,\%/%.cpp,new int128_builtins cxa_noexception $(wasm_unused_cxx))' \
		SYSROOT=$(abspath $(WASM_SYSROOT)) OURS=$(abspath sysroot) LLVM=$(abspath $(LLVM))
wasm_unused_cxx := atomic barrier charconv condition_variable condition_variable_destructor future \
	mutex mutex_destructor shared_mutex thread cxa_thread_atexit directory_entry directory_iterator \
	filesystem_clock filesystem_error operations path d2fixed d2s f2s memory_resource print random \
	regex strstream valarray

$(WASM_SYSROOT)/unwind.o: $(LLVM)/.fetched | $(WASI_LIBC)
	@mkdir -p $(@D)
	@$(WASM32_CLANG) -w -DNDEBUG -fwasm-exceptions -D_LIBUNWIND_HIDE_SYMBOLS \
		-I $(LLVM)/libunwind/include -c $(LLVM)/libunwind/src/Unwind-wasm.c -o $@

# Modules ------------------------------------------------------------------------------------------

# Both configurations share these objects and modules. Threads are not a feature of theirs.
CONFIG.wasm32 := $(WASM32_CLANG) -isystem bench/wasm/guest/include -include posix.h \
	$(addprefix -D_WASI_EMULATED_,SIGNAL PROCESS_CLOCKS GETPID MMAN)
$(foreach config,wasm32 $(WASM_CONFIGS),$(eval FEATURES.$(config) := wasm32))
IGNORED_FLAGS.wasm32 := -msse% -mssse3
WASM_MODULES := $(PROGRAMS_OUT)/wasm32
WASM_OPT := $(WASM_TOOLS)/bin/wasm-opt

include bench/wasm/ports.mk
wasm_ports := bench/wasm/ports.mk $(shell find bench/wasm/guest/include -name '*.h')

define wasm_module_rules
$(call compile_rule,wasm32,$(1),o,$(wasm_ports) | $(WASI_LIBC) $(WASM_TOOLS)/.installed \
	$(if $(call is_cxx,$(1)),$(WASM_LIBCXX)))
$(WASM_MODULES)/$(1).linked.wasm: $(call objects_of,wasm32,$(1)) \
	$(if $(call is_cxx,$(1)),$(WASM_LIBCXX) $(WASM_SYSROOT)/unwind.o)
endef
$(foreach program,$(all_programs),$(eval $(call wasm_module_rules,$(program))))

$(WASM_SYSROOT)/libsetjmp.a: $(WASM_SYSROOT)/setjmp.o
	@rm -f $@ && llvm-ar-19 qcs $@ $^

# Without -O, Clang does not run whichever wasm-opt is on the PATH.
$(WASM_MODULES)/%.linked.wasm: $(wasm_library) $(WASM_SYSROOT)/libsetjmp.a
	@$(CLANG) --target=wasm32-wasi $(filter %.o,$^) $(filter %.a,$^) \
		$(WASM_EMULATED:%=-lwasi-emulated-%) $(WASM_WRAPPED:%=-Wl,--wrap=%) $($*.wasm_link_flags) -o $@ \
		-Wl,--fatal-warnings,--strip-debug,--stack-first,-z,stack-size=$$((8 << 20))

$(WASM_MODULES)/%.wasm: $(WASM_MODULES)/%.linked.wasm $(WASM_TOOLS)/.installed
	@$(WASM_OPT) $(if $(filter $*,$(WASM_THROWING)),,--strip-eh) -O3 $< -o $@

# Hosts --------------------------------------------------------------------------------------------

WASM_HOST_CLANG := $(CLANG) -std=gnu23 -O2 -Wall -Wextra -Werror

$(WASM_OUT)/wasi.o: bench/wasm/host/wasi.c bench/wasm/host/wasi.h | $(LLVM_TOOLS)
	@mkdir -p $(@D)
	@$(WASM_HOST_CLANG) -c $< -o $@

# bench/workload.py knows this path.
$(WASM_OUT)/wasmtime: bench/wasm/host/wasmtime.c $(WASM_OUT)/wasi.o $(WASMTIME)/.installed
	@$(WASM_HOST_CLANG) -isystem $(WASMTIME)/include $(filter %.c %.o,$^) -fuse-ld=lld -rdynamic \
		-L $(WASMTIME) -lwasmtime '-Wl,-rpath,$$ORIGIN/$(notdir $(WASMTIME))' -o $@

# By default Cranelift inlines nothing, and it does not take exceptions as Clang 19 writes them.
$(WASM_MODULES)/%.inlined.wasm: $(WASM_MODULES)/%.wasm
	@$(WASM_OPT) --flexible-inline-max-function-size 100 --inline-functions-with-loops \
		--low-memory-unused --traps-never-happen -O3 \
		--enable-reference-types --enable-multivalue --emit-exnref $< -o $@

$(all_programs:%=$(PROGRAMS_OUT)/wasmtime/%): $(PROGRAMS_OUT)/wasmtime/%: \
		$(WASM_MODULES)/%.inlined.wasm $(WASM_OUT)/wasmtime
	@mkdir -p $(@D)
	@$(WASM_OUT)/wasmtime --compile $< $@
	@echo "Built $@"

WASM2C_RUNTIME := $(WASM_TOOLS)/share/wabt/wasm2c
WASM2C_FLAGS := -DNDEBUG -DWASM_RT_ALLOW_SEGUE -DWASM_RT_SEGUE_FREE_SEGMENT -ffunction-sections \
	$(if $(filter x86_64,$(HOST_ARCH)),-march,-mcpu)=native -ffp-contract=off -fno-math-errno \
	-fno-pic -isystem $(WASM_TOOLS)/include -isystem $(WASM2C_RUNTIME)
wasm2c_runtime := $(patsubst %,$(WASM_OUT)/wasm-rt-%.o,impl mem-impl exceptions-impl)
wasm2c_objects = $(addprefix $(PROGRAMS_OUT)/wasm2c/objects/$(1)/,guest.o main.o) \
	$(wasm2c_runtime) $(WASM_OUT)/wasi.o
wasm2c_link = $(CLANG) -fuse-ld=lld -static $^ -lm -o $@

$(wasm2c_runtime): $(WASM_OUT)/%.o: $(WASM_TOOLS)/.installed | $(LLVM_TOOLS)
	@$(CLANG) -O2 -w $(WASM2C_FLAGS) -c $(WASM2C_RUNTIME)/$*.c -o $@

$(PROGRAMS_OUT)/wasm2c/objects/%/guest.c: $(WASM_MODULES)/%.wasm bench/wasm/host/wasm2c.sed
	@mkdir -p $(@D)
	@$(WASM_TOOLS)/bin/wasm2c --enable-exceptions --module-name=guest $< -o $@
	@sed -i -f bench/wasm/host/wasm2c.sed $@

$(PROGRAMS_OUT)/wasm2c/%/guest.o: $(PROGRAMS_OUT)/wasm2c/%/guest.c
	@$(CLANG) -O2 -w $(WASM2C_FLAGS) -c $< -o $@

$(PROGRAMS_OUT)/wasm2c/%/main.o: bench/wasm/host/wasm2c.c bench/wasm/host/wasi.h \
		$(PROGRAMS_OUT)/wasm2c/%/guest.c
	@$(WASM_HOST_CLANG) $(WASM2C_FLAGS) -isystem $(@D) -c $< -o $@

# Cranelift has one layout, which stands for every link order.
define wasm_program_rules
$(PROGRAMS_OUT)/wasmtime/order-%/$(1): $(PROGRAMS_OUT)/wasmtime/$(1)
	@mkdir -p $$(@D) && ln -f $$< $$@

$(PROGRAMS_OUT)/wasm2c/$(1): $(call wasm2c_objects,$(1))
	@$$(wasm2c_link)
	@echo "Built $$@"

$(PROGRAMS_OUT)/wasm2c/order-%/$(1): $(call wasm2c_objects,$(1))
	@mkdir -p $$(@D)
	@$$(wasm2c_link) '-Wl,--shuffle-sections=.text*=$$*'
endef
$(foreach program,$(all_programs),$(eval $(call wasm_program_rules,$(program))))

.PHONY: $(WASM_CONFIGS:%=programs-%)
$(foreach config,$(WASM_CONFIGS),$(eval programs-$(config): \
	$(addprefix $(PROGRAMS_OUT)/$(config)/,$(filter-out $(UNSUPPORTED.$(config)),$(PROGRAMS)))))

# `make lint` only formats these, since checking them needs the tools.
WASM_C_FILES := $(wildcard bench/wasm/*/*.c)
.PHONY: tidy-wasm
tidy-wasm: $(WASMTIME)/.installed $(PROGRAMS_OUT)/wasm2c/objects/hello/guest.c \
		| $(call packages,clang-tidy-19)
	clang-tidy-19 --quiet $(filter bench/wasm/host/%,$(WASM_C_FILES)) -- -std=gnu23 $(WASM2C_FLAGS) \
		-isystem $(WASMTIME)/include -isystem $(PROGRAMS_OUT)/wasm2c/objects/hello
