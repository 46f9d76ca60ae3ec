# What each program needs to build for WebAssembly, and give the baseline's output. The variables are
# those of bench/programs.mk, for the feature `wasm32`.

# These workloads throw, or call longjmp. The other programs lose their handlers, which in wasm2c
# cost time even when nothing is thrown.
WASM_THROWING := duktape lua muparser yaml-cpp
$(foreach program,duktape glpk lua,$(eval $(program).flags.wasm32 := $(WASM_SETJMP)))
$(foreach program,$(cxx_programs),$(eval $(program).flags.wasm32 := $(WASM_CXX_HEADERS)))
$(foreach program,astyle muparser yaml-cpp,$(eval $(program).flags.wasm32 += -fwasm-exceptions))

# Pointers have 32 bits, but registers have 64. With less, LZ4 would choose another hash, which
# changes its output.
brotli.flags.wasm32 := -DBROTLI_BUILD_64_BIT
lz4.flags.wasm32 := -D__x86_64__

expat.flags.wasm32 := '-Dgetrandom(bytes,size,flags)=(getentropy(bytes,size)?-1:(size))'
sqlite.flags.wasm32 := -DSQLITE_OMIT_WAL -DSQLITE_MAX_MMAP_SIZE=0
# Clang 19 registers the destructor of a static temporary under the wrong type, which traps at exit.
yaml-cpp.flags.wasm32 += -fno-c++-static-destructors
# xz will not start without a pipe, though it uses it only when a signal arrives.
xz.flags.wasm32 := '-Dpipe(fds)=((fds)[0]=(fds)[1]=0)'

# These use their SSE code, through guest/include/emmintrin.h.
SIMDE := -idirafter $(WASM_TOOLS)/include
flac.sources.wasm32 := $(filter-out %_avx2.c %_fma.c,$(flac.sources.x86_64))
flac.flags.wasm32 := $(SIMDE) $(filter-out -DFLAC__USE_AVX,$(flac.flags.x86_64)) '-D__target__(x)='
# Its SSE2 autocorrelation adds in another order than the portable and FMA ones, changing the output.
$(WASM_MODULES)/objects/flac/libFLAC/stream_encoder.c.o: flac.flags.wasm32 += $(patsubst %, \
	-DFLAC__lpc_compute_autocorrelation_intrin_sse2_lag_%=FLAC__lpc_compute_autocorrelation,8 10 14)
libsodium.sources.wasm32 := $(filter %-sse41.c %-ssse3.c,$(libsodium.sources.x86_64)) \
	crypto_stream/salsa20/xmm6int/salsa20_xmm6int-sse2.c
libsodium.flags.wasm32 := $(SIMDE) -D__ELF__ -DCPU_UNALIGNED_ACCESS \
	$(patsubst %,-DHAVE_%INTRIN_H,EMM TMM SMM)
$(WASM_MODULES)/libsodium.linked.wasm: $(WASM_SYSROOT)/sodium.o
libwebp.sources.wasm32 := $(libwebp.sources.x86_64)
libwebp.flags.wasm32 := $(SIMDE) -D__SSE2__ -D__SSE4_1__ -DEMSCRIPTEN
zstd.flags.wasm32 := $(SIMDE) -D__SSE2__ -D__linux__
$(WASM_MODULES)/zstd.linked.wasm: $(WASM_SYSROOT)/zstd.o
zstd.wasm_link_flags := -Wl,--wrap=FIO_setAsyncIOFlag

# Every program builds. One that did not would be named, with its reason, in UNSUPPORTED.wasmtime or
# UNSUPPORTED.wasm2c here.
