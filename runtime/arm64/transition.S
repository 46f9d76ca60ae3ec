// The ways into and out of a guest.
//
//   enter_guest    host  -> guest   scrubs every register
//   call_entry     guest -> host    a runtime call: saves what C code may change, and restores it
//   leave_guest    guest -> host    returns from enter_guest, with the host's modes back
//
// Nothing here touches the guest's stack: it may be unmapped, or misaligned.
//
// No accepted instruction reads SVE or SME state, and loading a vector register clears the SVE
// bits above it anyway. tpidr_el0 stays the host's, since the guest cannot name it.
#include "assembly.inc"
#include "cpu.h"

#define PASTE(prefix, number) prefix##number
#define X(number) PASTE(x, number)
#define REGISTER(number) (CPU_REGISTERS + 8 * (number))

// The frame that enter_guest leaves on the host's stack.
#define FRAME_GENERAL 0   // x29, x30, then x19-x28
#define FRAME_VECTORS 96  // d8-d15
#define FRAME_MODES 160   // the host's FPCR and FPSR
#define FRAME_CALL 176    // during a runtime call, the guest's FPCR and FPSR
#define FRAME_CPU 192     // enter_guest's two arguments
#define FRAME_SIZE 208

// Applies \move, which is ldp or stp, to pairs of registers of one \kind, from \at(\base) upwards.
.macro pairs move, kind, size, base, at, first, second, rest:vararg
    \move \kind\first, \kind\second, [\base, #(\at)]
    .ifnb \rest
    pairs \move, \kind, \size, \base, \at+2*\size, \rest
    .endif
.endm

.macro host_registers move
    pairs \move, x, 8, sp, FRAME_GENERAL, 29,30,19,20,21,22,23,24,25,26,27,28
    pairs \move, d, 8, sp, FRAME_VECTORS, 8,9,10,11,12,13,14,15
.endm

// The guest's x1-x18, which C code may change.
.macro caller_saved move, cpu
    pairs \move, x, 8, \cpu, REGISTER(1), 1,2,3,4,5,6,7,8,9,10,11,12,13,14,15,16,17,18
.endm

// Stores the guest's x19-x29, which C code keeps.
.macro callee_saved cpu
    pairs stp, x, 8, \cpu, REGISTER(19), 19,20,21,22,23,24,25,26,27,28
    str x29, [\cpu, #REGISTER(29)]
.endm

// All of them: C code keeps only the low halves of v8-v15.
.macro vectors move, cpu
    pairs \move, q, 16, \cpu, CPU_VECTORS, 0,1,2,3,4,5,6,7,8,9,10,11,12,13,14,15
    pairs \move, q, 16, \cpu, CPU_VECTORS+256, 16,17,18,19,20,21,22,23,24,25,26,27,28,29,30,31
.endm

// Writing FPCR or FPSR can drain the pipeline, and is seldom needed. Changes the flags.
.macro update name, current, wanted
    cmp \current, \wanted
    b.eq 9f
    msr \name, \wanted
9:
.endm

    .text

// void enter_guest(struct cpu *cpu, uint64_t state)
// It resumes as a runtime call does, so at the x30 in `cpu`. Calls switch only the classes in
// `state`. This happens once a run, so it covers them all.
function enter_guest
    sub sp, sp, #FRAME_SIZE
    host_registers stp
    stp x0, x1, [sp, #FRAME_CPU]
    mrs x1, fpcr
    mrs x2, fpsr
    stp x1, x2, [sp, #FRAME_MODES]
    stp xzr, xzr, [sp, #FRAME_CALL]
    mov x1, sp
    str x1, [x0, #CPU_HOST_STACK]
    .irp n, 19,20,21,22,23,24,25,26,27,28,29
    mov x\n, xzr
    .endr
    mov x5, #-1
    b .Lresume

function debugged_call_entry
    bti c
    callee_saved X(THREAD)
    b call_entry

// The guest's `blr x30` leads here.
function call_entry
    bti c
    str x0, [X(THREAD), #REGISTER(0)]
    caller_saved stp, X(THREAD)
    mov x1, sp
    stp x30, x1, [X(THREAD), #REGISTER(LR)]
    mrs x1, nzcv
    str x1, [X(THREAD), #CPU_FLAGS]
    ldr x1, [X(THREAD), #CPU_HOST_STACK]
    mov sp, x1
    ldp x0, x5, [sp, #FRAME_CPU]
    tbz x5, #STATE_VECTOR_BIT, 1f
    vectors stp, x0
1:  tbz x5, #STATE_MODES_BIT, 1f
    mrs x1, fpcr
    mrs x2, fpsr
    stp x1, x2, [sp, #FRAME_CALL]
    ldr x2, [sp, #FRAME_MODES]
    update fpcr, x1, x2

1:  bl serve_call
    mov w1, w0
    ldp x0, x5, [sp, #FRAME_CPU]
    tbz w1, #0, .Lend_in_call

// x0 is the cpu, and x5 the state classes.
.Lresume:
    tbz x5, #STATE_MODES_BIT, 1f
    ldp x1, x2, [sp, #FRAME_CALL]
    mrs x3, fpcr
    mrs x4, fpsr
    update fpcr, x3, x1
    update fpsr, x4, x2
1:  tbz x5, #STATE_VECTOR_BIT, 1f
    vectors ldp, x0
1:  ldr x1, [x0, #CPU_FLAGS]
    msr nzcv, x1
    ldp x30, x1, [x0, #REGISTER(LR)]
    mov sp, x1
    caller_saved ldp, x0
    ldr x0, [x0, #REGISTER(0)]
    clrex // or a store-exclusive of the guest's could pair with a load of the host's
    add x30, X(BASE), w30, uxtw
    ret

// C code kept the guest's x19-x29, and only a backtrace needs them in memory.
.Lend_in_call:
    callee_saved x0

// Also reached from a signal handler, with the host's stack and any values in the other registers.
function leave_guest
    ldp x1, x2, [sp, #FRAME_MODES]
    msr fpcr, x1
    msr fpsr, x2
    host_registers ldp
    add sp, sp, #FRAME_SIZE
    ret

// bool arch_copy(void *destination, const void *source, size_t size)
// Any instruction before copy_failed may fault.
function arch_copy
    .cfi_startproc
    b 2f
1:  ldp x3, x4, [x1], #16
    stp x3, x4, [x0], #16
2:  subs x2, x2, #16
    b.hs 1b
    tbz x2, #3, 3f
    ldr x3, [x1], #8
    str x3, [x0], #8
3:  ands x2, x2, #7
    b.eq 5f
4:  ldrb w3, [x1], #1
    strb w3, [x0], #1
    subs x2, x2, #1
    b.ne 4b
5:  mov w0, #1
    ret
    .globl copy_failed
    .hidden copy_failed
copy_failed:
    mov w0, #0
    ret
    .cfi_endproc

    .section .note.GNU-stack, "", @progbits
