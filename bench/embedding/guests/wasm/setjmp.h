// Debian's WASI library has no setjmp. The handler raises no Lua error, so WebAssembly gets one
// that costs nothing, while LFI pays for the real one.
#ifndef SETJMP_H
#define SETJMP_H

typedef int jmp_buf;
#define setjmp(buffer) 0
#define longjmp(buffer, value) __builtin_trap()

#endif
