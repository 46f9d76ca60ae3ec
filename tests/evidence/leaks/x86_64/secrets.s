# The host's registers, filled with its secret. host/host.h has the prototypes.

# Changes no general register, and no mode.
plant_in_vectors:
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    movups host_secret(%rip), %xmm\n
    .endr
    .rept 8
    fldt host_secret(%rip)          # This sets the x87 instruction and data pointers too.
    .endr
    .rept 8
    fstp %st(0)
    .endr
    cmpl $32, vector_width(%rip)
    jb 1f
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    vmovups host_secret(%rip), %ymm\n
    .endr
    cmpl $64, vector_width(%rip)
    jb 1f
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    vmovups host_secret(%rip), %zmm\n
    .endr
    .irp n, 0,1,2,3,4,5,6,7
    kmovq host_secret(%rip), %k\n
    .endr
1:  ret

    .globl plant_in_registers, call_with_secrets
plant_in_registers:
    .irp register, rax, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    movq host_secret(%rip), %\register
    .endr
    jmp plant_in_vectors

call_with_secrets:
    .irp register, rbx, rbp, r12, r13, r14, r15
    pushq %\register
    movq host_secret(%rip), %\register
    .endr
    pushq %rdi
    movq %rsi, %rax
    .set offset, 0
    .irp register, rdi, rsi, rdx, rcx, r8, r9
    movq offset(%rax), %\register
    .set offset, offset + 8
    .endr
    .irp register, rax, r10, r11
    movq %rbx, %\register
    .endr
    call plant_in_vectors
    call *(%rsp)
    .irp register, rcx, r15, r14, r13, r12, rbp, rbx
    popq %\register
    .endr
    ret

    .section .note.GNU-stack, "", @progbits
