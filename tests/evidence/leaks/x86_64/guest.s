# The parts of the guest that show and spoil its registers: see guest/guest.h. They use all that the
# classes in STATE can reach, and nothing else. These are the classes of lfi_verifier.h.
.set X87, 1; .set MXCSR, 2; .set AVX, 4; .set AVX512, 8; .set DIRECTION, 16
.set X87_RAW, 32; .set X87_CONTROL, 64
.set MAP, 0x10000
.globl __lfi_map; .set __lfi_map, MAP

# struct dump in modes.c. It lies far down the stack, where the guest's C code never reaches.
.set DUMP, -0x10000
.set FLAGS, DUMP; .set MXCSR_AT, DUMP + 8; .set ROUNDED, DUMP + 12; .set X87_AT, DUMP + 16
.set GENERAL, DUMP + 128; .set WORDS, DUMP + 256; .set MASKS, DUMP + 320; .set VECTORS, DUMP + 384
.set RDX_AT, GENERAL + 16; .set RSI_AT, GENERAL + 48; .set RDI_AT, GENERAL + 56

.macro store move, register, offset
    \move \register, \offset(%rsp)
.endm
.macro load move, register, offset
    \move secret(%rip), \register
.endm

.macro each_vector action
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    .if STATE & AVX512
    \action vmovups, %zmm\n, VECTORS+64*\n
    .elseif (STATE & AVX) && \n < 16
    \action vmovups, %ymm\n, VECTORS+64*\n
    .elseif \n < 16
    \action movups, %xmm\n, VECTORS+64*\n
    .endif
    .if (STATE & AVX512) && \n < 8
    \action kmovq, %k\n, MASKS+8*\n
    .endif
    .endr
.endm

.macro dump_x87 may_be_pending
    .if STATE & X87_RAW
    fnsave X87_AT(%rsp)
    .else
    fnstcw X87_AT(%rsp)
    .if STATE & X87_CONTROL
    .if \may_be_pending
    cmpq $0, is_messy(%rip)
    je 1f
    fnclex
1:
    .endif
    fldcw probing_x87_control(%rip) # It cannot read the flags, but it can have one trap.
    fwait
    fldcw default_x87_control(%rip)
    .endif
    .irp n, 0,1,2,3,4,5,6,7
    fstpt X87_AT+28+10*\n(%rsp)
    .endr
    .endif
.endm

# Leaves the dump's address in %rdi, and modes that are fit for C.
.macro dump may_be_pending=0
    .set offset, GENERAL
    .irp register, rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    movq %\register, offset(%rsp)
    .set offset, offset + 8
    .endr
    pushfq
    popq %rax
    movq %rax, FLAGS(%rsp)
    cld
    .irp word, 8, 16, 32, 40, 48, 56
    movq %fs:\word, %rsi
    movq %rsi, WORDS+\word(%rsp)
    .endr
    each_vector store
    .if STATE & MXCSR
    stmxcsr MXCSR_AT(%rsp)
    ldmxcsr default_mxcsr(%rip)
    .endif
    cvtsd2si minus_a_half(%rip), %eax # Arithmetic shows the rounding mode too.
    movl %eax, ROUNDED(%rsp)
    .if STATE & X87
    dump_x87 \may_be_pending
    .endif
    leaq DUMP(%rsp), %rdi
.endm

# Changes %rax.
.macro spoil_floating_point
    cvtsd2ss dividend(%rip), %xmm0
    movsd dividend(%rip), %xmm0
    divsd zero(%rip), %xmm0
    .if STATE & MXCSR               # flush to zero, and every exception unmasked
    stmxcsr -8(%rsp)
    andl $0x3f, -8(%rsp)
    imull $1 << 13, rounding(%rip), %eax
    orl $0x8040, %eax
    orl %eax, -8(%rsp)
    ldmxcsr -8(%rsp)
    .endif
    .if STATE & X87_CONTROL         # single precision, and if messy, division by zero unmasked
    imull $1 << 10, rounding(%rip), %eax
    orl $0x7f, %eax
    cmpq $0, is_messy(%rip)
    je 1f
    andl $~4, %eax
1:  movw %ax, -8(%rsp)
    fnclex
    fldcw -8(%rsp)
    .endif
    .if STATE & X87
    .rept 8
    fldt secret(%rip)
    .endr
    fstp %st(0)
    fldl dividend(%rip)
    fsts -8(%rsp)
    cmpq $0, is_messy(%rip)
    je 1f
    fdivl zero(%rip)
    jmp 2f
1:  .rept 8
    fstp %st(0)
    .endr
2:
    .endif
.endm

.macro runtime_call
    movl $.Lresume\@, %ecx
    jmp *%fs:0
.Lresume\@:
.endm

.macro load_call
    movq %rdi, %rax
    movl %esi, %r11d
    .set offset, 0
    .irp register, rdi, rsi, rdx, r10, r8, r9
    movq %gs:offset(%r11d), %\register
    .set offset, offset + 8
    .endr
.endm

.macro return
    popq %r11
    movb %gs:MAP(%r11d), %r11b
    xorl %esp, %r11d
    xorq %rsp, %r11
    pushq %r11
    ret
.endm

    .text
    .globl _start, handler, restorer, plain_call, ordeal, end_of_ordeal
_start:
    dump
    movl %esp, %esi
    call start

stub:
    dump
    movq RDI_AT(%rsp), %rsi
    movq RSI_AT(%rsp), %rdx
    call obey

handler:
    dump
    movq RDI_AT(%rsp), %rsi
    movq RDX_AT(%rsp), %rdx
    jmp on_signal

restorer:
    movl $15, %eax
    runtime_call

plain_call:
    load_call
    runtime_call
    return

ordeal:
    .irp register, rbx, rbp, r12, r13, r14, r15, rax
    pushq %\register
    .endr
    spoil_floating_point
    each_vector load
    .irp register, rax, rbx, rcx, rbp, r12, r13, r14, r15
    load movq, %\register
    .endr
    .irp word, 8, 32, 40, 48, 56
    movq %rax, %fs:\word
    .endr
    movl %eax, %fs:16
    load_call
    .if STATE & DIRECTION
    std
    .endif
    cmpq $-2, %rax
    jg 3f
    je 2f
    cmpq $-3, %rax
    je 1f
    ud2
1:  movl %gs:(%edi), %eax
2:  movl $1, spinning(%rip)
1:  cmpl $0, spinning(%rip)
    jne 1b
    jmp end_of_ordeal
3:  runtime_call
end_of_ordeal:
    dump may_be_pending=1
    movq GENERAL(%rsp), %rsi
    call after_ordeal
    .irp register, rcx, r15, r14, r13, r12, rbp, rbx
    popq %\register
    .endr
    return

    .section .rodata
zero: .double 0
minus_a_half: .double -0.5
default_mxcsr: .long 0x1f80
default_x87_control: .word 0x37f

    .include "guest/notes.s"
