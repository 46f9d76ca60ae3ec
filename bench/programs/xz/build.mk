xz.package := xz-utils
xz.root := $(SOURCES)/xz-utils/src
xz.sources := \
	$(patsubst %,xz/%.c,args coder file_io hardware list main message mytime options signals suffix \
		util) \
	$(patsubst %,common/tuklib_%.c,cpucores exit mbstr_fw mbstr_width open_stdxxx physmem progname) \
	$(patsubst %,liblzma/check/%.c,check crc32_fast crc32_table crc64_fast crc64_table sha256) \
	$(patsubst %,liblzma/common/%.c,block_buffer_encoder block_util common easy_preset file_info \
		filter_common hardware_physmem index index_hash stream_flags_common string_conversion \
		vli_size $(foreach part,alone block block_header filter filter_flags index stream \
		stream_flags vli,$(part)_decoder $(part)_encoder)) \
	$(patsubst %,liblzma/lz/lz_%.c,decoder encoder encoder_mf) \
	$(patsubst %,liblzma/lzma/%.c,fastpos_table lzma2_decoder lzma2_encoder lzma_decoder \
		lzma_encoder lzma_encoder_optimum_fast lzma_encoder_optimum_normal lzma_encoder_presets) \
	liblzma/rangecoder/price_table.c
xz.sources.threads := $(patsubst %,liblzma/common/%.c,hardware_cputhreads outqueue \
	stream_decoder_mt stream_encoder_mt)
xz.flags := -DNDEBUG -DHAVE_CONFIG_H -I$(GENERATED)/xz $(addprefix -I$(xz.root)/,common \
	$(addprefix liblzma/,api check common delta lz lzma rangecoder simple))
xz.flags.x86_64 := $(addprefix -DHAVE_,CPUID_H IMMINTRIN_H USABLE_CLMUL _MM_MOVEMASK_EPI8)
xz.flags.threads := -DMYTHREAD_POSIX -DHAVE_PTHREAD_CONDATTR_SETCLOCK
xz.generated := $(GENERATED)/xz/config.h

# What configure chooses on Linux, without translations and the filters other than LZMA.
$(xz.generated): bench/programs/xz/build.mk
	@mkdir -p $(@D)
	@$(call define_macros,_GNU_SOURCE ASSUME_RAM=128 SIZEOF_SIZE_T=__SIZEOF_SIZE_T__ \
		$(patsubst %,'PACKAGE_%="xz"',BUGREPORT NAME URL) TUKLIB_FAST_UNALIGNED_ACCESS \
		$(addprefix HAVE_,CHECK_CRC32 CHECK_CRC64 CHECK_SHA256 CLOCK_GETTIME CLOCK_MONOTONIC \
		DECODERS DECODER_LZMA1 DECODER_LZMA2 ENCODERS ENCODER_LZMA1 ENCODER_LZMA2 \
		FUNC_ATTRIBUTE_CONSTRUCTOR FUTIMENS INTTYPES_H LIMITS_H MF_BT2 MF_BT3 MF_BT4 MF_HC3 MF_HC4 \
		STDBOOL_H STDINT_H __BUILTIN_ASSUME_ALIGNED __BUILTIN_BSWAPXX)) >$@
