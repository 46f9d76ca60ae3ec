// The functions that Clang's lowering of setjmp and longjmp calls. Debian's wasi-libc lacks them.
#include <setjmp.h>

enum { LONGJMP_TAG = 1 };

void __wasm_setjmp(jmp_buf target, unsigned label, void *frame) {
    target->frame = frame;
    target->label = label;
}

// Returns which call of setjmp in this frame to return from, or 0 if the target is in another.
unsigned __wasm_setjmp_test(jmp_buf target, void *frame) {
    return target->frame == frame ? target->label : 0;
}

void __wasm_longjmp(jmp_buf target, int value) {
    target->jump.target = target;
    target->jump.value = value ? value : 1;
    __builtin_wasm_throw(LONGJMP_TAG, &target->jump);
}
