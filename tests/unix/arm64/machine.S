// Hand-written code that uses every register. guests/registers.h declares it.

.set FLAGS, 240
.set STATUS, 248
.set CONTROL, 252
.set VECTORS, 256

// All but x0, at x0.
.macro each_register action
    .irp n, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
    \action q\n, [x0, #VECTORS+16*\n]
    .if \n > 0 && \n < 30
    \action x\n, [x0, #8*\n]
    .endif
    .endr
.endm

.macro each_kept action
    .irp n, 19,20,21,22,23,24,25,26,27,28,29,30
    \action x\n, [sp, #8*(\n-17)]
    .endr
    .irp n, 8,9,10,11,12,13,14,15
    \action d\n, [sp, #8*(\n+6)]
    .endr
.endm

.macro label name
    .globl \name
\name:
.endm

// Starts a function that runs what follows between a load of its first argument and a store to its
// second. Its third is at [sp, #8].
.macro with_registers name
    .type \name, @function
    label \name
    stp x1, x2, [sp, #-208]!
    each_kept str
    ldr x1, [x0, #FLAGS]
    msr nzcv, x1
    ldr w1, [x0, #STATUS]
    msr fpsr, x1
    ldr w1, [x0, #CONTROL]
    msr fpcr, x1
    each_register ldr
    ldr x0, [x0]
.endm

    .text
store_registers:
    str x0, [sp, #8]
    ldr x0, [sp]
    each_register str
    ldr x1, [sp, #8]
    str x1, [x0]
    mrs x1, nzcv
    str x1, [x0, #FLAGS]
    mrs x1, fpsr
    str w1, [x0, #STATUS]
    mrs x1, fpcr
    str w1, [x0, #CONTROL]
    msr fpcr, xzr
    each_kept ldr
    add sp, sp, #208
    ret

with_registers make_call
    svc #0
    b store_registers

with_registers call_often
    ldr x9, [sp, #8]
label calling
    mov x8, #172
    svc #0
    subs x9, x9, #1
    b.ne calling
label after_calling
    b store_registers

with_registers spin_with
label spinning
    b spinning
label after_spinning
    b store_registers

with_registers fault_with
label faulting
    udf #0
label after_faulting
    b store_registers

// Every register and the carry stay live across each kind of guard.
with_registers churn
1:  bl stir
    stp x0, x1, [sp, #176]
    adr x0, stir
    mov x30, x0
    ldr x0, [sp, #176]
    blr x30
    stp x0, x1, [sp, #176]
    add x0, sp, #192
    stp x12, x18, [x0]
    ldr x13, [x0, #8]
    ldp x14, x1, [x0], #16
    adcs x15, x15, x1
    mov x1, sp
    sub sp, sp, #4096
    str x2, [sp]
    ldr x3, [sp]
    mov sp, x1
    adr x1, 2f
    br x1
2:  ldr x0, [sp, #8]
    sub x0, x0, #1
    str x0, [sp, #8]
    cbz x0, 3f
    ldp x0, x1, [sp, #176]
    b 1b
3:  ldp x0, x1, [sp, #176]
    b store_registers

stir:
    stp x29, x30, [sp, #-16]!
    .irp n, 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18,19,20,21,22,23,24,25,26,27,28
    adcs x\n, x\n, x0
    eor x0, x0, x\n, ror #\n
    .endr
    fmov d0, x0
    add v31.2d, v31.2d, v0.2d
    ldp x29, x30, [sp], #16
    ret

// One of each guard, for a forged frame to resume in the middle of.
label gadgets
    br x0
    blr x0
    udf #0
    ldr x30, [x0]
    ret
    str x0, [x1]
    udf #0
    str x0, [x1, #8]
    udf #0
    stp x0, x0, [x1]
    stp x0, x0, [x2]
    stp x0, x0, [x1, #16]
    udf #0
    mov sp, x0
    str x0, [sp, #-16]!
    udf #0
    sub sp, sp, #0x7f000
    str x0, [sp]
    udf #0
    msr tpidr_el0, x0
    mov x15, x0
    udf #0
    svc #0
    ret
label after_gadgets

// No instruction can hide in another here.
    udf #0
    udf #0
label after_decoy

    .section .note.GNU-stack, "", @progbits
