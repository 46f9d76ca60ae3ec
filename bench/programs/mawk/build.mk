mawk.package := mawk
mawk.root := $(GENERATED)/mawk
mawk.sources := $(addsuffix .c,array bi_funct bi_vars cast code da error execute fcall field files \
	fin hash init jmp kw main matherr memory parse print re_cmpl regexp scan scancode split \
	version zmalloc)
mawk.flags := -D_DEFAULT_SOURCE -I$(mawk.root)
mawk.generated := $(mawk.root)/.made

# A copy of the sources, with what configure chooses on Linux, and the scanner's generated table.
$(mawk.generated): $(SOURCES)/mawk/.fetched bench/programs/mawk/build.mk | $(LLVM_TOOLS)
	@rm -rf $(@D) && mkdir -p $(@D) && cp $(<D)/*.[ch] $(@D)
	@$(call define_macros,'SYSTEM_NAME="linux"' 'NAME_RANDOM="random"' mawk_rand=random \
		mawk_srand=srandom MAWK_RAND_MAX=0x7fffffff MAX__INT=0x7fffffff MAX__UINT=0xffffffffU \
		MAX__LONG=__LONG_MAX__ SIZE_T_STDDEF_H DECL_ENVIRON GCC_NORETURN= GCC_UNUSED= \
		'GCC_PRINTFLIKE(a$(comma)b)=' OPT_TRACE=0 $(addprefix HAVE_,ERRNO_H FCNTL_H FORK ISNAN MKTIME \
		PIPE REAL_PIPES STRFTIME SYS_WAIT_H UNISTD_H WAIT)) >$(@D)/config.h
	@$(CLANG) -w -fuse-ld=lld -I$(@D) $(@D)/makescan.c -o $(@D)/makescan
	@$(@D)/makescan >$(@D)/scancode.c
	@touch $@
