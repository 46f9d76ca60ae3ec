# A library that shows its registers, and spoils them. STATE chooses what it touches beyond the
# general registers and %xmm0-15, and so the runtime's path. hosts/puppet.h describes its exports.
.set X87, 1; .set MMX, 2; .set MXCSR, 4; .set DIRECTION, 8
.set YMM, 16; .set ZMM, 32; .set HIGH_XMM, 64; .set MASKS, 128
.set X87_MODES, 256; .set X87_RAW, 512 # each goes with X87
.set MAP, 0x10000
.set RETURN, 0x10000; .set HOST, 0x20000

# struct registers in state.c
.set FLAGS_AT, 128; .set WORDS_AT, 136; .set MASKS_AT, 192; .set MMX_AT, 256
.set MXCSR_AT, 320; .set X87_AT, 328; .set VECTORS_AT, 512

.macro store register, place, move=movq
    \move \register, \place(%rip)
.endm
.macro load register, place, move=movq
    \move \place(%rip), \register
.endm

.macro each_register action, at
    .set offset, 0
    .irp register, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    .ifnc \action\register, loadrsp
    \action %\register, \at+offset
    .endif
    .set offset, offset + 8
    .endr
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    .if STATE & ZMM
    \action %zmm\n, \at+VECTORS_AT+64*\n, vmovups
    .elseif (STATE & HIGH_XMM) && \n >= 16
    \action %xmm\n, \at+VECTORS_AT+64*\n, vmovups
    .elseif (STATE & YMM) && \n < 16
    \action %ymm\n, \at+VECTORS_AT+64*\n, vmovups
    .elseif \n < 16
    \action %xmm\n, \at+VECTORS_AT+64*\n, movups
    .endif
    .if (STATE & MASKS) && \n < 8
    \action %k\n, \at+MASKS_AT+8*\n, kmovq
    .endif
    .if (STATE & MMX) && \n < 8
    \action %mm\n, \at+MMX_AT+8*\n
    .endif
    .endr
.endm

.macro each_word action, at
    .set offset, 0
    .irp word, 8, 32, 40, 48, 56
    \action \word, \at+WORDS_AT+offset
    .set offset, offset + 8
    .endr
.endm
.macro store_word word, place
    movq %fs:\word, %rax
    store %rax, \place
.endm
.macro load_word word, place
    load %rax, \place
    movq %rax, %fs:\word
.endm

# Changes only %rax, and the x87 status word.
.macro dump at
    each_register store, \at
    each_word store_word, \at
    movq %fs:16, %rsi
    store %rsi, \at+WORDS_AT+40
    load %rsi, \at+48
    .if STATE & MXCSR
    stmxcsr \at+MXCSR_AT(%rip)
    .endif
    .if STATE & X87_RAW
    fnsave \at+X87_AT(%rip)
    frstor \at+X87_AT(%rip)
    .elseif STATE & X87
    fnstcw \at+X87_AT(%rip)
    .irp n, 0,1,2,3,4,5,6,7
    fstpt \at+X87_AT+28+10*\n(%rip)
    .endr
    .endif
.endm

.macro runtime_call number
    movl \number, %eax
    movl $.Lresume\@, %ecx
    jmp *%fs:0
.Lresume\@:
.endm

.macro set_target label
    movl $\label, %eax
    movb %gs:MAP(%eax), %al
    movl %eax, %fs:24
.endm

    .text
    .globl _start
_start:
nothing:
free:
finish:
    runtime_call $RETURN

stub:
    dump at_entry
    pushfq
    popq %rax
    store %rax, at_entry+FLAGS_AT
    movb %gs:MAP(%r11d), %r11b
    xorl %esp, %r11d
    xorq %rsp, %r11
    jmp *%r11

malloc:
    load %rdi, block
    jmp finish

callback:
    runtime_call $HOST+1
    jmp finish

# From its third byte this is exit_group, by a real system call.
decoy:
    movabsq $0x90050f000000e7b8, %rax
    ud2

on_stack:
    movl %edi, %fs:16
    movq %fs:16, %rsp
    runtime_call %esi
    jmp finish

resume_at:
    movl $HOST, %eax
    movq %rdi, %rcx
    jmp *%fs:0

spoil:
    store %rdi, block
    testb $8, %dil                  # WITHOUT_STACK
    jz 1f
    xorl %eax, %eax
    xorl %esp, %eax
    xorq %rax, %rsp
1:  set_target after_target
    each_word load_word, wanted
    movl %eax, %fs:16
    .if STATE & MXCSR
    ldmxcsr awkward_mxcsr(%rip)
    .endif
    .if STATE & X87_MODES           # the division's exception will be pending
    fnclex
    fldcw awkward_x87(%rip)
    .endif
    .if STATE & X87                 # a full stack, and a division by zero
    .rept 6
    fldl wanted(%rip)
    .endr
    fldz
    fld1
    fdiv %st(1), %st
    .endif
    .if STATE & DIRECTION
    std
    .endif
    each_register load, wanted
    testb $1, block(%rip)           # CALLS_HOST
    jz after_target
    runtime_call $HOST
    dump after_host
    jmp *%fs:24
after_target:
    testb $2, block(%rip)           # THEN_TRAPS
    jnz 2f
1:  testb $4, block(%rip)           # THEN_SPINS
    jnz 1b
    set_target decoy                # for the next guest to find
    jmp finish
2:  ud2

    .section .rodata
awkward_mxcsr: .long 0xe061         # round to zero, flush to zero, every exception unmasked
awkward_x87: .word 0x0c3b           # round to zero, single precision, division by zero unmasked

    .include "table.s"
