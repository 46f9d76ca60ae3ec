// Clang turns these calls into exception handling, with the help of ../setjmp.c.
#ifndef WASM_SETJMP_H
#define WASM_SETJMP_H

typedef struct __jump_target {
    void *frame;
    unsigned label;
    // What is thrown. Clang's code reads it.
    struct {
        struct __jump_target *target;
        int value;
    } jump;
} jmp_buf[1], sigjmp_buf[1];

#ifdef __cplusplus
extern "C" {
#endif
__attribute__((returns_twice)) int setjmp(jmp_buf target);
__attribute__((noreturn)) void longjmp(jmp_buf target, int value);
#ifdef __cplusplus
}
#endif

#define _setjmp setjmp
#define _longjmp longjmp
#define sigsetjmp(target, saves_signals) setjmp(target)
#define siglongjmp longjmp

#endif
