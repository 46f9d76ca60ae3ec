# The host's side of hosts/puppet.h.

# Changes no general register, and no mode.
dirty_vectors:
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    pcmpeqd %xmm\n, %xmm\n
    .endr
    .rept 8
    fldl host_value(%rip)           # This sets the x87 instruction and data pointers too.
    .endr
    .rept 8
    fstp %st(0)
    .endr
    cmpl $32, vector_width(%rip)
    jb 1f
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    vbroadcastsd host_value(%rip), %ymm\n
    .endr
    cmpl $64, vector_width(%rip)
    jb 1f
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    vbroadcastsd host_value(%rip), %zmm\n
    .endr
    .irp n, 0,1,2,3,4,5,6,7
    kxnorq %k0, %k0, %k\n
    .endr
1:  ret

.irp way, short, any
    .globl dirty_call_\way
dirty_call_\way:
    .irp register, rbx, rbp, r12, r13, r14, r15, rax
    pushq %\register
    movq host_value(%rip), %\register
    .endr
    call dirty_vectors
    movq %rbx, %r10
    movq %rbx, %r11
    call lfi_sandbox_call_\way
    popq %rcx
    .irp register, r15, r14, r13, r12, rbp, rbx
    cmpq host_value(%rip), %\register
    setne %cl
    orb %cl, has_lost_a_register(%rip)
    popq %\register
    .endr
    ret
.endr

    .globl then_dirties_registers
then_dirties_registers:
    pushq %rax
    call *%rcx
    movq %rax, (%rsp)
    call dirty_vectors
    .irp register, rcx, rdx, rsi, rdi, r8, r9, r10, r11
    movq host_value(%rip), %\register
    .endr
    popq %rax
    ret

    .section .rodata
host_value: .quad 0x4041424344454647
    .section .note.GNU-stack, "", @progbits
