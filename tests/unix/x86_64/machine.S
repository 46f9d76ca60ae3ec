// Hand-written code that uses every register. guests/registers.h declares it.
#ifndef WIDTH
#define WIDTH 16
#endif

.set FLAGS, 32
.set MASKS, 128
.set MXCSR, 192
.set X87_CONTROL, 196
.set X87, 200
.set VECTORS, 256

.macro load register, place, move=movq
    \move \place, \register
.endm

.macro store register, place, move=movq
    \move \register, \place
.endm

// All but %rax and %rdi, at %rdi.
.macro each_register action
    .set offset, 8
    .irp register, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    .if offset != 32 && offset != 56
    \action %\register, offset(%rdi)
    .endif
    .set offset, offset + 8
    .endr
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    .if WIDTH == 64
    \action %zmm\n, VECTORS+64*\n(%rdi), vmovups
    .elseif WIDTH == 32 && \n < 16
    \action %ymm\n, VECTORS+64*\n(%rdi), vmovups
    .elseif \n < 16
    \action %xmm\n, VECTORS+64*\n(%rdi), movups
    .endif
    .if WIDTH == 64 && \n < 8
    \action %k\n, MASKS+8*\n(%rdi), kmovq
    .endif
    .endr
.endm

.macro label name
    .globl \name
\name:
.endm

// Starts a function that runs what follows between a load of its first argument and a store to its
// second. Its third is at 8(%rsp).
.macro with_registers name
    .type \name, @function
    label \name
    .irp register, rbx, rbp, r12, r13, r14, r15, rdx, rsi
    pushq %\register
    .endr
    each_register load
    ldmxcsr MXCSR(%rdi)
    fldcw X87_CONTROL(%rdi)
    .irp n, 0,1,2,3,4,5,6
    fildq X87+8*\n(%rdi)
    .endr
    .if WIDTH > 16                  // leave a value in the empty one too
    fld %st
    fstp %st
    .endif
    movzwl FLAGS(%rdi), %eax
    addb $0x7f, %al
    sahf
    movq (%rdi), %rax
    movq 56(%rdi), %rdi
.endm

    .text
store_registers:
    xchgq %rdi, (%rsp)
    movq %rax, (%rdi)
    lahf
    seto %al
    movw %ax, FLAGS(%rdi)
    popq %rax
    movq %rax, 56(%rdi)
    each_register store
    stmxcsr MXCSR(%rdi)
    fnstcw X87_CONTROL(%rdi)
    .irp n, 6,5,4,3,2,1,0
    fistpq X87+8*\n(%rdi)
    .endr
    fninit
    movl $0x1f80, (%rsp)
    ldmxcsr (%rsp)
    .irp register, rax, r15, r14, r13, r12, rbp, rbx
    popq %\register
    .endr
    ret

with_registers make_call
    syscall
    jmp store_registers

with_registers call_often
label calling
    movl $39, %eax
    syscall
    decq 8(%rsp)
    jnz calling
label after_calling
    jmp store_registers

with_registers spin_with
label spinning
    jmp spinning
label after_spinning
    jmp store_registers

with_registers fault_with
label faulting
    ud2
label after_faulting
    jmp store_registers

// Every register and the carry stay live across each kind of guard.
with_registers churn
1:  call stir
    call *stir_pointer(%rip)
    jmp *resume_pointer(%rip)
resume:
    pushq %rcx
    pushq %rsi
    pushq %rdi
    movq %rsp, %rsi
    leaq -64(%rsp), %rdi
    movl $24, %ecx
    rep movsb
    stosq
    adcq -16(%rdi), %rax
    adcq -8(%rdi), %rbx
    popq %rdi
    popq %rsi
    popq %rcx
    movq %r12, -64(%rsp)            // the red zone
    movq %rsp, -8(%rsp)
    leaq -4096(%rsp), %rsp
    movq 4096-8(%rsp), %rsp
    adcq -64(%rsp), %r13
    decq 8(%rsp)
    jnz 1b
    jmp store_registers

stir:
    .irp register, rcx, rdx, rbx, rbp, rsi, rdi, r8, r9, r10, r11, r12, r13, r14, r15
    adcq %\register, %rax
    xchgq %\register, %rax
    .endr
    movq %rax, %xmm0
    paddq %xmm0, %xmm15
    fxch %st(3)
    ret

// A program that could read even the empty x87 registers is switched in another way.
    .if WIDTH > 16
    movq %mm0, %rax
    .endif

// One of each guard, for a forged frame to resume in the middle of.
label gadgets
    jmp *%rax
    call *%rax
    ud2
    jmp *(%rax)
    ret
    rep stosb
    ud2
    movsq
    ud2
    movq %rax, %rsp
    pushq %rax
    ud2
    movq %rax, %rsp
    adcq %rax, %rax
    pushq %rax
    ret
    subq $0x7f000, %rsp
    movq %rax, 0x7f000(%rsp)
    ud2
    movq %rax, (%rbx)
    ud2
    syscall
    ud2
label after_gadgets

// Inside this instruction hide `mov $231,%eax; syscall`, which would end the host. Each valid
// target near it leads back to the loop below.
    .p2align 8
    movabsq $0x90050f000000e7b8, %rax
label after_decoy
    .rept 64
    jmp return_again
    .endr

// Calls %rdx %rsi times, so that it returns through the word under %rdi.
    .type return_often, @function
label return_often
    pushq %rbx
    movq %rsp, %rbx
    movq %rdi, %rsp
return_again:
    decq %rsi
    jle 1f
    call *%rdx
    jmp return_again
1:  movq %rbx, %rsp
    popq %rbx
    ret

    .type bare_return, @function
label bare_return
    ret
    .fill 32, 1, 0x90

    .data
stir_pointer:
    .quad stir
resume_pointer:
    .quad resume
    .section .note.GNU-stack, "", @progbits
