// Guest code, which hosted.c copies. It reads a target and then registers from DATA_ADDRESS.
#include "../program.h"

        .section .rodata
        .balign 4
        .globl  prologue, prologue_end
prologue:
        mov     w0, #DATA_ADDRESS
        add     x18, x15, w0, uxtw
        ldp     x0, x1, [x18], #16
        add     x30, x15, w0, uxtw
        add     sp, x15, w1, uxtw
        .irp    n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        ldr     q\n, [x18], #16
        .endr
        .irp    n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 16, 17, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29
        ldr     x\n, [x18], #8
        .endr
        ldp     x13, x18, [x18]
        add     x13, x15, w13, uxtw
        add     x18, x15, w18, uxtw
        cmp     x0, x1
        br      x30
prologue_end:

        .section .note.GNU-stack, "", @progbits
