# What each program needs to build for WebAssembly, and give the baseline's output. The variables are
# those of bench/programs.mk, for the feature `wasm32`.

# These workloads throw, or call longjmp. The other programs lose their handlers, which in wasm2c
# cost time even when nothing is thrown.
WASM_THROWING := duktape lua muparser yaml-cpp

$(foreach program,duktape glpk lua,$(eval $(program).flags.wasm32 := $(WASM_SETJMP)))

# Expat's configuration names getrandom.
expat.flags.wasm32 := '-Dgetrandom(bytes,size,flags)=(getentropy(bytes,size)?-1:(size))'
sqlite.flags.wasm32 := -DSQLITE_OMIT_WAL -DSQLITE_MAX_MMAP_SIZE=0
zstd.flags.wasm32 := -D__linux__
# xz will not start without a pipe, though it uses it only when a signal arrives.
xz.flags.wasm32 := '-Dpipe(fds)=((fds)[0]=(fds)[1]=0)'
# With a 32-bit word it would choose another hash, which changes its output.
lz4.flags.wasm32 := -D__x86_64__
brotli.flags.wasm32 := -DBROTLI_BUILD_64_BIT

$(foreach config,$(WASM_CONFIGS),$(eval UNSUPPORTED.$(config) = $$(cxx_programs)))
