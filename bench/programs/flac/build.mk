flac.package := flac
flac.root := $(SOURCES)/flac/src
flac.sources := \
	$(patsubst %,libFLAC/%.c,bitmath bitreader bitwriter cpu crc fixed float format lpc md5 memory \
		metadata_iterators metadata_object stream_decoder stream_encoder stream_encoder_framing \
		window) \
	$(patsubst %,flac/%.c,analyze decode encode foreign_metadata local_string_utils main utils \
		vorbiscomment) \
	$(patsubst %,share/grabbag/%.c,alloc cuesheet file picture replaygain seektable snprintf) \
	$(patsubst %,share/%.c,getopt/getopt getopt/getopt1 utf8/charset utf8/utf8 \
		replaygain_analysis/replaygain_analysis replaygain_synthesis/replaygain_synthesis)
flac.sources.x86_64 := $(patsubst %,libFLAC/fixed_intrin_%.c,sse2 ssse3) \
	$(patsubst %,libFLAC/lpc_intrin_%.c,avx2 fma sse2 sse41) \
	$(patsubst %,libFLAC/stream_encoder_intrin_%.c,avx2 sse2 ssse3)
flac.sources.aarch64 := libFLAC/lpc_intrin_neon.c
# Fused multiply-adds, or upstream's -fassociative-math, would change the encoder's output.
flac.flags := -DNDEBUG -DHAVE_CONFIG_H -ffp-contract=off -I$(GENERATED)/flac \
	-I$(SOURCES)/flac/include -I$(flac.root)/libFLAC/include
flac.flags.x86_64 := -DFLAC__CPU_X86_64 -DFLAC__HAS_X86INTRIN -DFLAC__USE_AVX -DHAVE_CPUID_H \
	-DFLAC__ALIGN_MALLOC_DATA
flac.flags.aarch64 := -DFLAC__CPU_ARM64 -DFLAC__HAS_NEONINTRIN -DFLAC__HAS_A64NEONINTRIN
# The products in this file are exact, so fusing them changes nothing.
flac.flags.libFLAC/lpc_intrin_fma.c := -ffp-contract=fast
flac.generated := $(GENERATED)/flac/config.h

$(flac.generated): bench/programs/flac/build.mk
	@mkdir -p $(@D)
	@$(call define_macros,'PACKAGE_VERSION="1"' CPU_IS_BIG_ENDIAN=0 CPU_IS_LITTLE_ENDIAN \
		ENABLE_64_BIT_WORDS FLAC__HAS_OGG=0 _GNU_SOURCE \
		$(addprefix HAVE_,BSWAP16 BSWAP32 FSEEKO INTTYPES_H LROUND STDINT_H SYS_IOCTL_H)) >$@
