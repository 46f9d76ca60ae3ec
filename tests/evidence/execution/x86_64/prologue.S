// Guest code, which hosted.c copies. It reads a target and then registers from DATA_ADDRESS.
#include "../program.h"

        .section .rodata
        .globl  prologue, prologue_end
prologue:
        movl    $DATA_ADDRESS, %eax
        movl    %gs:(%eax), %ecx
        movb    %gs:LOW_MAP_DISTANCE(%ecx), %cl
        movl    %ecx, %fs:24
        movl    %gs:8(%eax), %ecx
        xorl    %esp, %ecx
        xorq    %rcx, %rsp
        .set    next, 16
        .irp    n, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15
        movups  %gs:next(%eax), %xmm\n
        .set    next, next + 16
        .endr
        .irp    name, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15, rax
        movq    %gs:next(%eax), %\name
        .set    next, next + 8
        .endr
        cmpq    %rax, %rcx
        jmp     *%fs:24
prologue_end:

        .section .note.GNU-stack, "", @progbits
