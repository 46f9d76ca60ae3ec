// Becomes small executables with all that a reader looks at: symbols, unwind tables, line tables
// and, with -DLIBRARY, a library's table as docs/abi.md describes it.
#ifdef __x86_64__
#define TRAP "int3"
#else
#define TRAP "udf #0"
#endif

__asm__(".text; .globl _start; _start: .cfi_startproc; " TRAP "; .cfi_endproc");

#ifdef LIBRARY
__asm__(".section .note.lfi.library, \"a\", @note\n"
        ".p2align 2; .long 4, 8, 2; .asciz \"LFI\"; .long 1f, 5f - 1f\n"
        ".section .rodata; .p2align 2\n"
        "1: .long 1, _start, 0, _start, _start, 2, 1, 1\n"
        ".long 2f - 1b, counter, 3f - 1b, exported, 4f - 1b, _start\n"
        "2: .asciz \"counter\"; 3: .asciz \"exported\"; 4: .asciz \"imported\"; 5: .text");
#endif

int counter = 1, zeros[64];

__attribute__((noinline)) static int with_frame_pointer(int (*next)(char *), int size) {
    return next(__builtin_alloca(size)) + zeros[size];
}

int exported(int (*next)(char *), int size) {
    char buffer[200];
    return size > counter ? with_frame_pointer(next, size) + size : next(buffer);
}
