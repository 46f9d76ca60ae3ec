# Builds one sysroot's C libraries, in an empty directory.

include $(OURS)/common.mk

GUARDED := $(if $(filter -flfi-sandbox=none,$(CC)),,yes)
STORES_ONLY := $(filter -flfi-sandbox=stores,$(CC))
RUNTIME_DIRECTORY := $(SYSROOT)/clang/lib/$(ARCH)-unknown-linux-musl
MUSL_MAKE = $(MAKE) -C musl CC='$(COMPILE)' AR=$(AR) RANLIB=true prefix=$(SYSROOT)/usr
# Where our own headers and built-in functions are. Those in `guarded` are not for the baseline.
REPLACEMENTS := $(OURS)/$(ARCH_DIRECTORY) $(if $(GUARDED),$(OURS)/$(ARCH_DIRECTORY)/guarded)
# What projects link by name, though Clang links all that these would hold.
EMPTY_LIBRARIES := $(patsubst %,$(SYSROOT)/usr/lib/lib%.a,atomic gcc gcc_eh)

.PHONY: all all-of-musl
all: $(SYSROOT)/usr/lib/libc.a $(SYSROOT)/usr/lib/libunwind.a $(EMPTY_LIBRARIES) \
	$(addprefix $(RUNTIME_DIRECTORY)/,libclang_rt.builtins.a clang_rt.crtbegin.o clang_rt.crtend.o)

# musl ---------------------------------------------------------------------------------------------

# Without SSE3's fisttp, printf changes the x87 control word, which slows every call into a library.
PRINTF_FLAGS_x86_64 := -msse3

# These make way for sysroot/quick, which still calls them.
RENAMED := math/fmod stdlib/qsort stdlib/strtod string/strcspn string/strspn string/strstr
RENAMING := $(foreach name,$(notdir $(RENAMED:%qsort=%qsort_r)),-D$(name)=__general_$(name))

headers:
	mkdir -p musl builtins unwind $(RUNTIME_DIRECTORY) $(SYSROOT)/usr/lib
	ln -s "$$($(CLANG) -print-resource-dir)/include" $(SYSROOT)/clang/include
	cd musl && $(MUSL)/configure --target=$(ARCH)-linux-musl --disable-shared --disable-wrapper \
		CC='$(CC)' CFLAGS='$(LIBRARY_FLAGS) -w' >configure.log
	echo 'obj/src/stdio/vfprintf.o: CFLAGS += $(PRINTF_FLAGS_$(ARCH))' >>musl/config.mak
	$(foreach file,$(RENAMED),echo 'obj/src/$(file).o: CFLAGS += $(RENAMING)' >>musl/config.mak;)
	echo 'AOBJS = $$(LIBC_OBJS)' >>musl/config.mak # named .o, position-independent or not
	+$(MUSL_MAKE) install-headers
	cp -RL $(KERNEL_HEADERS) $(wildcard $(REPLACEMENTS:%=%/*.h)) \
		$(LLVM)/libunwind/include/*libunwind*.h $(SYSROOT)/usr/include
	touch $@

# musl's own makefile knows what is out of date.
musl/lib/libc.a: headers all-of-musl
	+$(MUSL_MAKE) install-libs
	$(if $(STORES_ONLY),cd $(SYSROOT)/usr/lib && cp rcrt1.o crt1.o) # which relocates the program

# Our own functions take the place of these members of musl's archive.
REPLACED := lite_malloc malloc calloc libc_calloc realloc free aligned_alloc malloc_usable_size \
	donate memcpy memmove memset memcmp bcmp strcmp strncmp strlen strnlen memchr memrchr strchr \
	strchrnul stpcpy strcpy strcasecmp strncasecmp sendfile qsort_nr
OUR_OBJECTS := lfi-allocator.o lfi-copy.o lfi-compare.o lfi-search.o lfi-sendfile.o \
	$(patsubst $(OURS)/quick/%.c,lfi-%.o,$(wildcard $(OURS)/quick/*.c))
ifeq ($(ARCH),x86_64)
REPLACED += fmodl
OUR_OBJECTS += lfi-features.o lfi-fmodl.o
endif

$(SYSROOT)/usr/lib/libc.a: musl/lib/libc.a $(OUR_OBJECTS)
	cp $< $@
	$(AR) d $@ $$($(AR) t $@ | grep -xF $(REPLACED:%=-e %.o))
	$(AR) qs $@ $(OUR_OBJECTS)

lfi-allocator.o: $(OURS)/allocator.c headers
	$(COMPILE) $(LIBRARY_FLAGS) -DNDEBUG -fno-builtin-malloc -isystem $(MIMALLOC)/include \
		-isystem $(MIMALLOC)/src -Wall -Wextra -Werror -c -o $@ $<

lfi-sendfile.o: $(OURS)/sendfile.c headers
lfi-fmodl.o: $(OURS)/x86_64/fmodl.c headers
lfi-features.o: $(OURS)/x86_64/features.c headers
lfi-sendfile.o lfi-fmodl.o lfi-features.o:
	$(COMPILE) $(LIBRARY_FLAGS) $(if $(GUARDED),-DGUARDED) -I $(OURS)/string/$(ARCH_DIRECTORY) \
		-Wall -Wextra -Werror -c -o $@ $<

vpath %.c $(OURS)/string $(OURS)/quick
lfi-%.o: %.c headers
	$(COMPILE) $(LIBRARY_FLAGS) -D_GNU_SOURCE -fno-builtin -fno-unroll-loops -I $(OURS)/string \
		-I $(OURS)/string/$(ARCH_DIRECTORY) -Wall -Wextra -Werror -c -o $@ $<

$(EMPTY_LIBRARIES): | headers
	$(archive)

# libunwind, which C needs too: for backtraces, and for cleanups under -fexceptions ----------------

UNWIND := $(LLVM)/libunwind
COMPILE_UNWIND = $(COMPILE) $(LIBRARY_FLAGS) -w -DNDEBUG -D_LIBUNWIND_IS_NATIVE_ONLY \
	-I $(UNWIND)/include -I $(UNWIND)/src

$(SYSROOT)/usr/lib/libunwind.a: $(patsubst %,unwind/%.o,unwinder UnwindLevel1 \
		UnwindLevel1-gcc-ext UnwindRegistersRestore UnwindRegistersSave)
	$(archive)

unwind/unwinder.o: $(OURS)/unwind/unwinder.cpp headers
	$(COMPILE_UNWIND) $(if $(GUARDED),-DGUARDED) $(if $(STORES_ONLY),-DSTORES_ONLY) \
		-nostdinc++ -fno-exceptions -fno-rtti -fno-access-control -c -o $@ $<

unwind/%.o: $(UNWIND)/src/%.c headers
	$(COMPILE_UNWIND) -fexceptions -c -o $@ $<

unwind/%.o: $(UNWIND)/src/%.S headers
	$(COMPILE_UNWIND) -c -o $@ $<

# compiler-rt --------------------------------------------------------------------------------------

BUILTINS := $(LLVM)/compiler-rt/lib/builtins
NOT_BUILTINS := apple_versioning atomic_% crtbegin crtend fp_mode os_version_check \
	trampoline_setup enable_execute_stack
BUILTIN_NAMES := $(filter-out $(NOT_BUILTINS),$(basename $(notdir $(wildcard $(BUILTINS)/*.c))))
# Only x86-64 has 80-bit floating point.
X87_NAMES := $(foreach name,$(BUILTIN_NAMES),$(if $(findstring xf,$(name)),$(name))) divxc3 mulxc3
BUILTIN_NAMES := $(filter-out $(X87_NAMES),$(BUILTIN_NAMES))
BUILTIN_NAMES_x86_64 := $(X87_NAMES) cpu_model/x86 i386/fp_mode
BUILTIN_NAMES_aarch64 := cpu_model aarch64/fp_mode
BUILTIN_OBJECTS := $(patsubst %,builtins/%.o,$(BUILTIN_NAMES) $(BUILTIN_NAMES_$(ARCH)))
BUILTIN_FLAGS := $(LIBRARY_FLAGS) -w -fno-builtin -DCOMPILER_RT_HAS_FLOAT16 \
	-DCRT_HAS_INITFINI_ARRAY

vpath %.c $(REPLACEMENTS) $(BUILTINS)
builtins/%.o: %.c headers
	mkdir -p $(@D)
	$(COMPILE) $(BUILTIN_FLAGS) -iquote $(BUILTINS) -c -o $@ $<

$(RUNTIME_DIRECTORY)/libclang_rt.builtins.a: $(BUILTIN_OBJECTS)
	$(archive)

$(RUNTIME_DIRECTORY)/clang_rt.%.o: builtins/%.o
	cp $< $@
