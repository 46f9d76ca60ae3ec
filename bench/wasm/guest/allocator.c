// Gives WebAssembly the baseline's allocator, in place of wasi-libc's.
#include "../../../sysroot/allocator.c" // NOLINT(bugprone-suspicious-include): it has mimalloc

int posix_memalign(void **block, size_t alignment, size_t size) {
    return mi_posix_memalign(block, alignment, size);
}

// Linear memory never shrinks, so mimalloc can reuse a freed segment only if it is in an arena.
__attribute__((constructor(102))) static void reserve_arena(void) {
    mi_process_init();
    mi_reserve_os_memory(1 << 30, true, false);
}
