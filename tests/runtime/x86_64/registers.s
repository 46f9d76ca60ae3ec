# Checks that it starts with clean registers, and that runtime calls keep them. It exits with 0, or
# with the number of the check that failed. The symbols WIDTH (16, 32 or 64 bytes of vector) and
# MODES (x87, MXCSR and the direction flag) choose what it touches, and so the runtime's path. With
# TRAP it ends in a fault, and leaves its modes as awkward as it can either way.

.set BEFORE, 4096           # two dumps of the registers, above the stack pointer
.set AFTER, 8192
.set GENERAL, 0
.set FLAGS, 128
.set MASKS, 192
.set MXCSR, 256
.set X87, 272               # as fnsave lays it out
.set VECTORS, 512
.set DUMP_SIZE, 2560
.set SCRATCH, 12288

.macro each_general action, at
    .set offset, GENERAL
    .irp register, rbx, rdx, rsi, rdi, rbp, r8, r9, r10, r12, r13, r14, r15
    \action %\register, \at+offset(%rsp)
    .set offset, offset + 8
    .endr
.endm

.macro each_vector action, at
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    .if WIDTH == 64
    \action %zmm\n, \at+VECTORS+64*\n(%rsp), vmovups
    .elseif WIDTH == 32 && \n < 16
    \action %ymm\n, \at+VECTORS+64*\n(%rsp), vmovups
    .elseif \n < 16
    \action %xmm\n, \at+VECTORS+64*\n(%rsp), movups
    .endif
    .if WIDTH == 64 && \n < 8
    \action %k\n, \at+MASKS+8*\n(%rsp), kmovq
    .endif
    .endr
.endm

.macro store register, place, move=movq
    \move \register, \place
.endm

.macro load register, place, move=movq
    \move \place, \register
.endm

.macro dump at
    each_general store, \at
    each_vector store, \at
    lahf
    seto %al
    movw %ax, \at+FLAGS(%rsp)
    .if MODES
    stmxcsr \at+MXCSR(%rsp)
    fnsave \at+X87(%rsp)
    frstor \at+X87(%rsp)
    .endif
.endm

.macro runtime_call number
    movl $\number, %eax
    movl $.Lresume\@, %ecx
    jmp *%fs:0
.Lresume\@:
.endm

.macro expect_same check
    movl $\check, %edi
    xorl %ecx, %ecx
1:  movq %gs:BEFORE(%esp,%ecx), %rax
    cmpq %gs:AFTER(%esp,%ecx), %rax
    jne finish
    addl $8, %ecx
    cmpl $DUMP_SIZE, %ecx
    jne 1b
.endm

# stat runs plenty of the host's C library, vector code included.
.macro expect_kept_by_a_call check
    movw $'/', SCRATCH(%rsp)
    leal SCRATCH(%rsp), %edi
    leal SCRATCH+64(%rsp), %esi
    movq %rbx, -8(%rsp)
    movb $0x7f, %al
    addb $1, %al
    stc
    dump BEFORE
    runtime_call 4
    movq %rax, SCRATCH+8(%rsp)
    movq %r11, SCRATCH+16(%rsp)
    dump AFTER
    .if MODES
    cmpl $0, AFTER+X87+12(%rsp)     # AMD's processors forget the x87 pointers when Linux preempts
    jne 1f
    movq $0, BEFORE+X87+12(%rsp)
    movl $0, BEFORE+X87+20(%rsp)
    movw $0, BEFORE+X87+24(%rsp)
1:
    .endif
    expect_same \check
    incl %edi
    movq SCRATCH+8(%rsp), %rax      # the result
    orq SCRATCH+16(%rsp), %rax
    jnz finish
    cmpq %rbx, -8(%rsp)             # the red zone
    jne finish
.endm

    .text
    .globl _start
_start:
    leaq -16384(%rsp), %rsp
    movq %rax, AFTER+GENERAL+96(%rsp)
    movq %rcx, AFTER+GENERAL+104(%rsp)
    movq %r11, AFTER+GENERAL+112(%rsp)
    dump AFTER
    movw $0x0200, BEFORE+FLAGS(%rsp)
    .if MODES
    movl $0x1f80, BEFORE+MXCSR(%rsp)
    movl $0xffff037f, BEFORE+X87(%rsp)      # fnsave sets the unused halves of these words
    movl $0xffff0000, BEFORE+X87+4(%rsp)
    movl $0xffffffff, BEFORE+X87+8(%rsp)
    movl $0xffff0000, BEFORE+X87+24(%rsp)
    .endif
    expect_same 1
    movl $2, %edi
    .irp word, 8, 32, 40, 48, 56
    movq %fs:\word, %rax
    testq %rax, %rax
    jnz finish
    .endr

    leal SCRATCH(%rsp), %edi
    movl $DUMP_SIZE, %esi
    xorl %edx, %edx
    runtime_call 318                # getrandom
    each_general load, SCRATCH
    each_vector load, SCRATCH
    .if MODES
    movl $0x6021, SCRATCH(%rsp)     # round to zero, every exception unmasked, two flags
    ldmxcsr SCRATCH(%rsp)
    fldpi
    fld1
    std
    .endif
    expect_kept_by_a_call 3
    .if WIDTH > 16
    vzeroupper
    expect_kept_by_a_call 5
    .endif

    .if MODES
    movl $7, %edi
    pushfq
    popq %rax
    btl $10, %eax                   # the direction flag
    jnc finish
    movw $0x0c00, SCRATCH(%rsp)     # leave an unmasked division by zero pending
    fldcw SCRATCH(%rsp)
    fldz
    fld1
    fdiv %st(1), %st
    runtime_call 39                 # getpid
    .endif
    .if TRAP
    ud2
    .endif
    xorl %edi, %edi
finish:
    runtime_call 231
