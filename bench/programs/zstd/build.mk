zstd.package := libzstd
zstd.root := $(SOURCES)/libzstd
zstd.sources := \
	$(patsubst %,lib/compress/zstd_%.c,lazy opt compress compress_literals compress_sequences \
		compress_superblock double_fast fast ldm) \
	$(patsubst %,lib/compress/%.c,fse_compress hist huf_compress) \
	$(patsubst %,lib/common/%.c,debug entropy_common error_private fse_decompress pool xxhash \
		zstd_common) \
	$(patsubst %,lib/decompress/%.c,huf_decompress zstd_ddict zstd_decompress \
		zstd_decompress_block) \
	$(patsubst %,programs/%.c,fileio fileio_asyncio timefn util zstdcli)
zstd.sources.x86_64 := lib/decompress/huf_decompress_amd64.S
zstd.sources.threads := lib/common/threading.c lib/compress/zstdmt_compress.c
# The flags of upstream's zstd-frugal target: no benchmark, trainer or legacy formats.
zstd.flags := -DXXH_NAMESPACE=ZSTD_ -DZSTD_NOBENCH -DZSTD_NODICT -DZSTD_NOTRACE \
	-DZSTD_LEGACY_SUPPORT=0 -DBACKTRACE_ENABLE=0
zstd.flags.threads := -DZSTD_MULTITHREAD
